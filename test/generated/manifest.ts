import { renderChart } from '../helpers/chart.js';

/** The policies come first, so that they are in force before any pod has a token. */
export function manifest() {
  const documents = renderChart()
    .split(/^---\n/m)
    .map((document) => document.replace(/^# Source: .*\n/, '').trim())
    .filter(Boolean);
  const isPolicy = (document) => Number(/^kind: ValidatingAdmissionPolicy/m.test(document));
  const header =
    '# Generated from daemonset/chart by npm run generate. Name your own image before you apply it.';
  return `${header}\n${documents.toSorted((a, b) => isPolicy(b) - isPolicy(a)).join('\n---\n')}\n`;
}
