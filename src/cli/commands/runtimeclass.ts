import type { V1RuntimeClass, V1Taint, V1Toleration } from '@kubernetes/client-node';
import { table, writeResult } from '../render/terminal.js';
import { toYaml } from '../render/yaml.js';
import { isAgentless } from '../../kube/agentless.js';
import type { Fleet } from '../../kube/fleet.js';
import { hasHandler, labelledHandlers } from './handlers.js';
import { eachNode, mapNodes } from '../../kube/fleet-nodes.js';
import { candidateOf } from '../../schedule/candidate.js';
import { ofSelector } from '../../schedule/requirements.js';
import { tolerates } from '../../schedule/tolerations.js';
import { runtimeClasses } from '../../kube/workloads.js';
import { HANDLER_PREFIX, STARTUP_TAINT } from '../../model/keys.js';
import { OwnedNode } from '../../plan/ownership.js';
import type { Command } from '../inputs/command.js';
import { noteAgentless, openFleet, selectionOf } from '../inputs/open-fleet.js';
import { abridged, show, warn } from '../render/output.js';
import { warnOfUnknown } from '../render/unknown.js';

const OS = 'kubernetes.io/os';

const selectorFor = (handler: string) => ({ [HANDLER_PREFIX + handler]: 'true' });

export const audit: Command = async (options) => {
  const fleet = openFleet(options);
  const classes = (await listClasses(fleet)).map(({ metadata, handler, scheduling }) => {
    const nodes: Record<'with' | 'without' | 'withoutButTainted' | 'unknown', string[]> = {
      with: [],
      without: [],
      withoutButTainted: [],
      unknown: [],
    };
    return { name: metadata?.name ?? '', handler, scheduling, nodes };
  });
  const windows = new Set<string>();
  const leftOut = new Set<string>();
  for await (const node of eachNode(fleet, selectionOf(options))) {
    const owned = new OwnedNode(node.view);
    const candidate = candidateOf(node.raw);
    const hasNoAgent = isAgentless(node.view.entries);
    if (node.view.entries.get(OS) === 'windows') windows.add(node.view.name);
    for (const { handler, scheduling, nodes } of classes) {
      const isSelected = ofSelector(scheduling?.nodeSelector).every((each) =>
        each.isMetBy(candidate),
      );
      const isBarred = candidate.taints.some((taint) => bars(taint, scheduling?.tolerations ?? []));
      const hasIt = hasHandler(node.view, owned, handler);
      if (hasIt) nodes.with.push(node.view.name);
      else if (isSelected && hasNoAgent && !aimsAtAgentless(scheduling?.nodeSelector))
        leftOut.add(node.view.name);
      else if (isSelected)
        nodes[hasIt === false ? (isBarred ? 'withoutButTainted' : 'without') : 'unknown'].push(
          node.view.name,
        );
    }
  }

  const audited = classes.map((each) => {
    // No agent labels a handler on Windows, so its label would select no node.
    const isForWindows =
      each.scheduling?.nodeSelector?.[OS] === 'windows' ||
      (each.nodes.with.length > 0 && each.nodes.with.every((name) => windows.has(name)));
    return {
      ...each,
      suggestedSelector: isForWindows ? { [OS]: 'windows' } : selectorFor(each.handler),
    };
  });
  const unsafe = audited.filter(({ nodes }) => nodes.without.length > 0);
  const fixes = unsafe.flatMap(({ name, scheduling, suggestedSelector }) =>
    Object.entries(suggestedSelector)
      .filter(([key, value]) => scheduling?.nodeSelector?.[key] !== value)
      .map(([key, value]) => [name, `${key}: "${value}"`]),
  );
  const namesOf = (kind: 'without' | 'unknown') =>
    [...new Set(classes.flatMap(({ nodes }) => nodes[kind]))].toSorted();
  if (options.output === 'name')
    warnOfUnknown(
      namesOf('unknown').map((name) => ({ name, reason: 'nothing tells its handlers' })),
    );
  await show(
    options,
    { runtimeClasses: audited },
    () => [
      table(
        [
          'NAME',
          'HANDLER',
          'NODES WITH IT',
          'COULD LAND WITHOUT IT',
          'ONLY BY TOLERATION',
          'UNKNOWN',
        ],
        classes.map(({ name, handler, nodes }) => [
          name,
          handler,
          ...Object.values(nodes).map(abridged),
        ]),
        (row) => (row[3] === '-' ? [] : ['red', undefined, undefined, 'red']),
      ),
      fixes.length > 0 && table(['FIX', 'SET IN scheduling.nodeSelector'], fixes),
    ],
    { names: namesOf('without') },
  );
  noteAgentless([...leftOut]);
  return unsafe.length > 0 ? 1 : 0;
};

export const generate: Command = async (options) => {
  const fleet = openFleet(options);
  const existing = await listClasses(fleet);
  const handlers = new Set(
    (
      await mapNodes(eachNode(fleet, selectionOf(options), { metadataOnly: true }), ({ view }) =>
        labelledHandlers(new OwnedNode(view)),
      )
    ).flat(),
  );
  const items = [...handlers].toSorted().flatMap((handler) => {
    const own = existing.filter((each) => each.handler === handler);
    // A class's handler cannot be changed, so its name is not ours to take.
    const name = existing.some(({ metadata }) => metadata?.name === handler)
      ? `${handler}-handler`
      : handler;
    const classes: Partial<V1RuntimeClass>[] = own.length > 0 ? own : [{ metadata: { name } }];
    return classes.map(({ metadata, overhead, scheduling }) => ({
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: metadata?.name },
      handler,
      overhead,
      scheduling: {
        tolerations: scheduling?.tolerations,
        nodeSelector: { ...scheduling?.nodeSelector, ...selectorFor(handler) },
      },
    }));
  });
  if (items.length === 0)
    warn('No Node has a handler label. Is the agent running? See hostcaps status.');
  if (options.output === 'json')
    await show(options, { apiVersion: 'v1', kind: 'List', items }, () => '');
  else await writeResult(items.map(toYaml).join('---\n'));
  return 0;
};

async function listClasses(fleet: Fleet): Promise<V1RuntimeClass[]> {
  const classes: V1RuntimeClass[] = [];
  for await (const each of runtimeClasses(fleet)) classes.push(each);
  return classes;
}

/** Whether a selector asks for nodes that can have no agent, as that of a class for Windows does. */
function aimsAtAgentless(selector: Record<string, string> = {}): boolean {
  return isAgentless(new Map(Object.entries(selector)));
}

/** Whether a taint keeps the class's pods away for good. Those of a starting or sick node pass. */
function bars(taint: V1Taint, tolerations: readonly V1Toleration[]): boolean {
  const { key, effect } = taint;
  const passes =
    effect === 'PreferNoSchedule' ||
    key === STARTUP_TAINT ||
    /^node\.(cloudprovider\.)?kubernetes\.io\//.test(key);
  return !passes && !tolerations.some((each) => tolerates(each, taint));
}
