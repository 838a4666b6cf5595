import { PROBES } from '../../src/probes/list.js';
import { nameInRules, NODE_FACTS } from '../../src/rules/vocabulary.js';

const NODE = {
  name: 'node',
  doc: "The agent's own Node. Only [rules](rules.md) can read these facts, and `--print` does not show them.",
  facts: NODE_FACTS,
};

function rows(prefix, facts) {
  return Object.entries(facts).flatMap(([name, [type, doc, fields]]) => [
    `| \`${prefix}.${name}\` | ${type} | ${doc} |`,
    ...rows(`${prefix}.${name}[]`, fields ?? {}),
  ]);
}

export function factReference() {
  const section = ({ name, doc, facts }) => `
## ${name}

${doc}

| Fact | Type | Meaning |
| --- | --- | --- |
${rows(nameInRules(name), facts).join('\n')}
`;
  return `# Facts

<!-- Generated from src/probes by \`npm run generate\`. -->

A _fact_ is something that the agent has found out about its host. The built-in [labels](labels.md) are made from some of the facts, and your [rules](rules.md) can read all of them. Run \`hostcaps --print -o json\` on a host to see its facts.

Each heading below is a _probe_, which is the part of the agent that reads one part of the host. A probe that gives no label runs only when a rule, a [report](reports.md) or a command needs its facts.

- A name with \`[]\` is a field of each item in a list. A rule reads \`gpu.devices[].model\` as in \`gpu.devices.exists(d, d.model == "h100")\`.
- If the host has no such thing, the JSON leaves the fact out, and a rule sees an empty value such as \`""\` or \`0\`.
- If the agent cannot find a fact out, the fact is _unknown_, and the JSON shows \`null\`. A rule that depends on it [leaves its labels as they are](rules.md#missing-and-unknown-values).
- A [private fact](rules.md#private-facts) is read and shown only if a rule names it. Apart from private facts, none contains a UUID or a MAC address.
${[...PROBES, NODE].map(section).join('')}`;
}
