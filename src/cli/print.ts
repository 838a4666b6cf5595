import { Sources, type SourceSettings } from '../agent/sources.js';
import { sortedObject } from '../labels/keys.js';
import { EMPTY_NODE, planLabels, type Plan } from '../labels/plan.js';
import type { Source } from '../labels/types.js';
import { findingTables } from './findings.js';
import { table, writeResult } from './terminal.js';

export const PRINT_FORMATS = ['table', 'json', 'yaml', 'labels'] as const;

export type PrintFormat = (typeof PRINT_FORMATS)[number];

export async function print(settings: SourceSettings, format: PrintFormat): Promise<void> {
  const sources = new Sources(settings);
  sources.observe(undefined);
  sources.startDue();
  await sources.finished();
  const plan = planLabels({ ...settings.config, sources: sources.list(), node: EMPTY_NODE });
  await writeResult(await RENDERERS[format](plan, sources.list()));
}

const RENDERERS: Record<PrintFormat, (plan: Plan, sources: Source[]) => string | Promise<string>> =
  {
    table(plan, sources) {
      const rows = plan.changes.map(({ key, to = '', source }) => [key, to, source]);
      const labels = table(['LABEL', 'VALUE', 'SOURCE'], rows, () => [undefined, 'cyan', 'dim']);
      return [labels, ...findingTables(plan.skipped, sources)].join('\n');
    },
    json: (plan, sources) => `${JSON.stringify(document(plan, sources), undefined, 2)}\n`,
    yaml: async (plan, sources) => (await import('./yaml.js')).toYaml(document(plan, sources)),
    labels: (plan) => plan.changes.map(({ key, to }) => `${key}=${to}\n`).join(''),
  };

function document(plan: Plan, sources: Source[]) {
  return {
    labels: sortedObject(plan.labels),
    skipped: plan.skipped,
    sources: Object.fromEntries(
      sources.map(({ name, reading }) => [name, { state: reading?.state, error: reading?.error }]),
    ),
    facts: Object.fromEntries(sources.map(({ name, reading }) => [name, reading?.facts])),
  };
}
