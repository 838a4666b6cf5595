import { PROBES } from '../../src/probes/list.js';
import { nameInRules, NODE_FACTS } from '../../src/rules/vocabulary.js';

const NODE = { name: 'node', doc: 'For [rules](rules.md) only.', facts: NODE_FACTS };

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

What the probes know, as \`hostcaps --print -o json\` shows it and [rules](rules.md) read it. A fact that the host lacks is left out there, and one that is unknown is \`null\`. None holds a UUID or a MAC address, and [private facts](rules.md#private-facts) are there only if a rule names them. A source with no [labels](labels.md) runs only when its facts are asked for.
${[...PROBES, NODE].map(section).join('')}`;
}
