import type { V1RuntimeClass } from '@kubernetes/client-node';
import { eachHost, type FleetHost } from '../../../kube/fleet-hosts.js';
import { eachNode, type FleetNode } from '../../../kube/fleet-nodes.js';
import type { Fleet } from '../../../kube/fleet.js';
import { UsageError } from '../../../model/errors.js';
import { isDnsLabel } from '../../../model/syntax.js';
import { factsOfReport } from '../../../report/format.js';
import { needsOf } from '../../../schedule/needs.js';
import type { Command, CommandOptions } from '../../inputs/command.js';
import { openFleet, selectionOf } from '../../inputs/open-fleet.js';
import { abridged, show, warn } from '../../render/output.js';
import { answerOf, type Answer } from './answer.js';
import { readHoldings, readRuntimeClass, readSubject } from './from-cluster.js';
import type { Manifests } from './from-files.js';
import { InspectedNode } from './inspected-node.js';
import { gainsFromReports } from './reasons.js';
import { renderAnswers } from './render.js';
import { parseReference, type Subject } from './subject.js';
import { Tally } from './tally.js';

const MAX_WORKLOADS = 200;

interface WhyOptions extends CommandOptions {
  filename?: string[];
  namespace?: string;
}

export const why: Command = async (options: WhyOptions, words) => {
  if (words.length === 0 && !options.filename)
    throw new UsageError('say what to ask about: POD, KIND/NAME or -f FILE');
  const selection = selectionOf(options);
  const fleet = openFleet(options);
  const { subjects, runtimeClasses, errors } = await findSubjects(fleet, options, words);
  const tallies = await talliesFor(fleet, subjects, runtimeClasses);
  const asksForResources = tallies.some(({ needs }) => needs.resources.size > 0);
  const holdings = asksForResources ? await readHoldings(fleet, subjects) : undefined;

  const list = tallies.some(({ needs }) => gainsFromReports(needs)) ? eachHost : eachNode;
  const fleetIds = new Set<string>();
  for await (const host of list(fleet, selection)) {
    const { report }: FleetNode & Partial<FleetHost> = host;
    const node = new InspectedNode(host, report && factsOfReport(report));
    for (const id of host.view.entries.keys()) fleetIds.add(id);
    for (const tally of tallies) tally.add(node, holdings?.get(host.view.name) ?? []);
  }

  const inFull = ['wide', 'json', 'yaml'].includes(options.output ?? '');
  const answers = tallies.map((tally) =>
    answerOf(tally, { inFull, fleetIds, mayListPods: holdings !== null }),
  );
  await show(options, { workloads: answers }, () => renderAnswers(answers), {
    names: commonNodes(answers),
  });
  if (options.output === 'name') warnOfUnknowns(answers);
  if (errors.length > 0) fail(errors);
  return answers.every(({ couldRun }) => couldRun.length > 0) ? 0 : 1;
};

async function findSubjects(
  fleet: Fleet,
  options: WhyOptions,
  words: string[],
): Promise<Manifests> {
  const reference = words.length > 0 ? parseReference(words) : undefined;
  const namespace = options.namespace?.trim() || fleet.connection.credentials.namespace();
  if (!isDnsLabel(namespace)) throw new UsageError(`"${namespace}" is not the name of a namespace`);
  if (reference && !options.filename) {
    const subject = await readSubject(fleet, reference, namespace);
    return { subjects: [subject], runtimeClasses: new Map(), errors: [] };
  }

  const files = options.filename ?? [];
  const found = (await import('./from-files.js')).readManifests(files, namespace);
  const subjects = found.subjects.filter(
    ({ kind, name }) => !reference || (kind === reference.kind.kind && name === reference.name),
  );
  const wanted = reference ? `${reference.kind.kind} ${reference.name}` : 'pod or workload';
  if (subjects.length === 0)
    fail(found.errors.length > 0 ? found.errors : [`there is no ${wanted} in ${files.join(', ')}`]);
  if (subjects.length > MAX_WORKLOADS)
    fail([`there are more than ${MAX_WORKLOADS} workloads; name one, as in KIND/NAME`]);
  return { ...found, subjects };
}

/** A RuntimeClass in the files counts, since it would be applied with them. */
async function talliesFor(
  fleet: Fleet,
  subjects: readonly Subject[],
  inFiles: ReadonlyMap<string, V1RuntimeClass>,
): Promise<Tally[]> {
  const classes = new Map<string | undefined, V1RuntimeClass | null | undefined>(inFiles);
  for (const { runtimeClassName: name } of subjects.map(({ spec }) => spec))
    if (name && !classes.has(name)) classes.set(name, await readRuntimeClass(fleet, name));
  return subjects.map((subject) => {
    const { kind, spec, isAdmitted } = subject;
    const runtimeClass = classes.get(spec.runtimeClassName);
    const needs = needsOf(spec, { runtimeClass, isAdmitted, isDaemon: kind === 'DaemonSet' });
    return new Tally(subject, needs);
  });
}

function commonNodes([first, ...others]: readonly Answer[]): string[] {
  const sets = others.map(({ couldRun }) => new Set(couldRun));
  return (first?.couldRun ?? []).filter((name) => sets.every((set) => set.has(name)));
}

/** A bare list of names must not pass for more than is known. */
function warnOfUnknowns(answers: readonly Answer[]): void {
  for (const { name, obstacle, unknown, groups } of answers) {
    for (const line of [obstacle ?? [], unknown].flat()) warn(`note: ${name}: ${line}`);
    for (const { nodes, caveat } of groups)
      if (caveat) warn(`note: ${name} on ${abridged(nodes)}: ${caveat}`);
  }
}

function fail(errors: readonly string[]): never {
  for (const error of errors.slice(0, -1)) warn(`error: ${error}`);
  throw new UsageError(errors.at(-1));
}
