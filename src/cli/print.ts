import { Sources, type SourceSettings } from '../agent/sources.js';
import { messageOf } from '../errors.js';
import { Host } from '../host/host.js';
import type { Inventory } from '../host/inventory.js';
import type { ReadableNames } from '../host/readable-names.js';
import { sortedObject } from '../labels/keys.js';
import { EMPTY_NODE, planLabels, type Plan } from '../labels/plan.js';
import type { Source } from '../labels/types.js';
import { PROBES } from '../probes/list.js';
import { findingTables } from './findings.js';
import { table, writeResult } from './terminal.js';

export const PRINT_FORMATS = ['table', 'json', 'yaml', 'labels'] as const;

export type PrintFormat = (typeof PRINT_FORMATS)[number];

export interface PrintOptions {
  output?: PrintFormat;
  inventory?: boolean;
}

interface Report {
  plan: Plan;
  sources: Source[];
  inventory: Partial<ReadableNames & { error: string[] }> | undefined;
}

export async function print(settings: SourceSettings, options: PrintOptions): Promise<void> {
  const { output = 'table' } = options;
  const showsFacts = output === 'json' || output === 'yaml';
  const sources = new Sources(
    showsFacts || options.inventory
      ? { ...settings, wantedFacts: PROBES.map(({ name }) => name) }
      : settings,
  );
  sources.observe(undefined);
  sources.startDue();
  const inventory = options.inventory
    ? await new Host(settings.host)
        .readableNames()
        .catch((error) => ({ error: [messageOf(error)] }))
    : undefined;
  await sources.finished();
  const plan = planLabels({ ...settings.config, sources: sources.list(), node: EMPTY_NODE });
  await writeResult(await RENDERERS[output]({ plan, sources: sources.list(), inventory }));
}

const RENDERERS: Record<PrintFormat, (report: Report) => string | Promise<string>> = {
  table({ plan, sources, inventory }) {
    const rows = plan.changes.map(({ key, to = '', source }) => [key, to, source]);
    const labels = table(['LABEL', 'VALUE', 'SOURCE'], rows, () => [undefined, 'cyan', 'dim']);
    const names = inventory ? [inventoryTable(inventory, sources)] : [];
    return [labels, ...names, ...findingTables(plan.skipped, sources)].join('\n');
  },
  json: (report) => `${JSON.stringify(document(report), undefined, 2)}\n`,
  yaml: async (report) => (await import('./yaml.js')).toYaml(document(report)),
  labels: ({ plan }) => plan.changes.map(({ key, to }) => `${key}=${to}\n`).join(''),
};

function inventoryTable(names: NonNullable<Report['inventory']>, sources: Source[]): string {
  const facts = sources.find(({ name }) => name === 'inventory')?.reading?.facts as
    Inventory | undefined;
  const parts = {
    chassis: facts?.chassisType ? [facts.chassisType] : [],
    ...names,
    npus: facts?.npus.map(({ name }) => name) ?? [],
  };
  return table(
    ['INVENTORY', 'NAME'],
    Object.entries(parts).flatMap(([part, list]) => list.map((name) => [part, name])),
  );
}

function document({ plan, sources, inventory }: Report) {
  return {
    labels: sortedObject(plan.labels),
    skipped: plan.skipped,
    sources: Object.fromEntries(
      sources.map(({ name, reading }) => [name, { state: reading?.state, error: reading?.error }]),
    ),
    facts: Object.fromEntries(sources.map(({ name, reading }) => [name, reading?.facts])),
    inventory,
  };
}
