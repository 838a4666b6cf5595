import { Host } from '../../host/host.js';
import type { ReadableNames } from '../../host/readable-names.js';
import { describeValue, GATE_ID, ofKind } from '../../model/entries.js';
import { KINDS, type Kind } from '../../model/entry-kinds.js';
import { messageOf } from '../../model/errors.js';
import { toJson } from '../../model/text.js';
import type { Plan } from '../../plan/evaluate.js';
import type { InventoryFacts } from '../../probes/inventory.js';
import { planWithoutNode } from '../inputs/one-shot.js';
import type { PrintOptions } from '../inputs/options.js';
import type { Settings } from '../inputs/settings.js';
import { findingTables } from '../render/findings.js';
import { toSnapshot } from '../render/snapshot.js';
import { table, writeResult } from '../render/terminal.js';

type Names = Partial<ReadableNames & { error: string[] }>;

export async function print(
  settings: Settings,
  { output = 'table', inventory, from }: PrintOptions,
): Promise<void> {
  const allFacts = output === 'json' || output === 'yaml' || inventory;
  const plan = await planWithoutNode(settings, from?.[0], { allFacts });
  const names = inventory
    ? await new Host(settings.probing.host)
        .readableNames()
        .catch((error) => ({ error: [messageOf(error)] }))
    : undefined;
  const document = () => ({ ...toSnapshot(plan), inventory: names });
  const renderers = {
    json: () => `${toJson(document(), 2)}\n`,
    yaml: async () => (await import('../render/yaml.js')).toYaml(document()),
    labels: () =>
      changesOfKind(plan, 'label')
        .map(([key, value]) => `${key}=${value}\n`)
        .join(''),
  };
  const render = Object.entries(renderers).find(([format]) => format === output)?.[1];
  await writeResult(render ? await render() : tables(plan, names).join('\n'));
}

function changesOfKind(plan: Plan, kind: Kind): string[][] {
  // The gate has a table of its own.
  const changes = plan.changes.filter(({ id }) => id !== GATE_ID);
  return ofKind(
    changes.map((change) => [change.id, change] as const),
    kind,
  ).map(([key, { id, to = '', source }]) => [key, describeValue(id, to), source]);
}

function tables(plan: Plan, names: Names | undefined): string[] {
  const entries = KINDS.flatMap((kind) => {
    const rows = changesOfKind(plan, kind);
    return rows.length > 0 || kind === 'label'
      ? table([kind.toUpperCase(), 'VALUE', 'SOURCE'], rows, () => [undefined, 'cyan', 'dim'])
      : [];
  });
  const gate = plan.gate
    ? [table(['READY', 'DETAIL'], [[plan.gate.status, plan.gate.message]])]
    : [];
  return [
    ...entries,
    ...gate,
    ...(names ? [inventoryTable(names, plan)] : []),
    ...findingTables(plan),
  ];
}

function inventoryTable(names: Names, { sources }: Plan): string {
  const facts = sources.find(({ name }) => name === 'inventory')?.facts as
    InventoryFacts | undefined;
  const parts = {
    chassis: facts?.chassisType ? [facts.chassisType] : [],
    ...names,
    npus: facts?.npus?.map(({ name }) => name) ?? [],
  };
  return table(
    ['INVENTORY', 'NAME'],
    Object.entries(parts).flatMap(([part, list]) => list.map((name) => [part, name])),
  );
}
