import { PROBES } from '../../src/probes/list.js';
import { fullKey } from '../../src/probes/labels.js';

export function labelReference() {
  const section = ({ name, doc, labels }) => `
## ${name}

${doc}

| Label | Example | Meaning |
| --- | --- | --- |
${labels.map((label) => `| \`${fullKey(label.key)}\` | \`${label.example}\` | ${label.doc} |`).join('\n')}
`;
  return `# Labels

<!-- Generated from src/probes by \`npm run generate\`. -->

This page lists the labels that the agent puts on a Node without any configuration. Run \`hostcaps --print\` on a host to see which of them it gets. To make labels of your own, write a [rule](rules.md) over the [facts](facts.md).

Each heading below is a _probe_, which is the part of the agent that reads one part of the host. To turn a probe off, list its name in \`probes.disable\`. The [status annotation](status.md) uses the same names.

- A word in capitals, such as \`VENDOR\`, stands for a name that depends on the host.
- Numbers are plain integers, so \`Gt\` and \`Lt\` work in node affinity.
- A label whose meaning starts with "Whether" is \`true\` or \`false\`. Any other label with the example \`true\` is left off the Node when it does not apply.
- No label is empty, and none is unique to one host.
- When the agent cannot find a value out, the label is [unknown](behaviour.md#present-absent-and-unknown). The agent does not guess: it keeps the label if the Node has it already, and does not add it otherwise.
- The agent sets a standard label, such as \`kubernetes.io/arch\`, [only if the Node lacks it](behaviour.md#standard-labels). It never overwrites another writer's value.

Text from the host is made into a valid label value. Each character that a label cannot contain becomes \`_\`, and punctuation is trimmed from both ends, so \`Dell Inc.\` becomes \`Dell_Inc\`. A value of more than 63 characters is cut short, and ends in a hash of the whole text.
${PROBES.filter(({ labels }) => labels.length > 0)
  .map(section)
  .join('')}`;
}
