import { renderChart } from '../helpers/chart.js';

const documentsOf = (text) =>
  text
    .split(/^---\n/m)
    .map((document) => document.replace(/^# Source: .*\n/, '').trim())
    .filter(Boolean);

/** The policies come first, so that they are in force before anyone has the rights. */
function inOrder(header, documents) {
  const isPolicy = (document) => Number(/^kind: ValidatingAdmissionPolicy/m.test(document));
  return `${header}\n${documents.toSorted((a, b) => isPolicy(b) - isPolicy(a)).join('\n---\n')}\n`;
}

export function manifest() {
  return inOrder(
    '# Generated from daemonset/chart by npm run generate. Name your own image before you apply it.',
    documentsOf(renderChart()),
  );
}

/** For a cluster whose agents run under systemd, and which may have no chart. */
export function kubeletReports() {
  const only = ['report-crd', 'report-rights-of-kubelets'].flatMap((name) => [
    '--show-only',
    `templates/${name}.yaml`,
  ]);
  const documents = documentsOf(
    renderChart({ kubeletReports: { enabled: true } }, undefined, only),
  );
  return inOrder(
    "# Generated from daemonset/chart by npm run generate. It lets each kubelet's credentials keep their own HostReport.",
    documents,
  );
}
