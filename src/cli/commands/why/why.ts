import type { V1RuntimeClass } from '@kubernetes/client-node';
import type { Fleet } from '../../../kube/fleet.js';
import { UsageError } from '../../../model/errors.js';
import { isDnsLabel } from '../../../model/syntax.js';
import { needsOf, type Needs } from '../../../schedule/needs.js';
import type { Command, CommandOptions } from '../../inputs/command.js';
import { openFleet, selectionWith } from '../../inputs/open-fleet.js';
import { abridged, show, warn } from '../../render/output.js';
import { answerOf, type Answer } from './answer.js';
import { readRuntimeClass, readSubject } from './from-cluster.js';
import type { Manifests } from './from-files.js';
import { renderAnswers } from './render.js';
import { parseReference, splitArguments, type Subject } from './subject.js';
import { survey } from './survey.js';

const MAX_WORKLOADS = 200;

interface WhyOptions extends CommandOptions {
  filename?: string[];
  namespace?: string;
}

export const why: Command = async (options: WhyOptions, args) => {
  const [words, nodes] = splitArguments(args);
  if (words.length === 0 && !options.filename)
    throw new UsageError('say what to ask about: POD, KIND/NAME or -f FILE');
  const selection = selectionWith(options, nodes);
  const fleet = openFleet(options);
  const { subjects, runtimeClasses, errors } = await findSubjects(fleet, options, words);
  const asked = await needsOfEach(fleet, subjects, runtimeClasses);
  const { output = 'table' } = options;
  const found = await survey(fleet, selection, asked, { withReasons: output !== 'name' });

  const answers = found.tallies.map((tally) => answerOf(tally, found, output !== 'table'));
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
  const namespace = options.namespace?.trim() || (await fleet.connection.credentials.namespace());
  if (!isDnsLabel(namespace)) throw new UsageError(`"${namespace}" is not the name of a namespace`);
  if (reference && !options.filename) {
    const subject = await readSubject(fleet, reference, namespace);
    return { subjects: [subject], runtimeClasses: new Map(), errors: [] };
  }

  const files = options.filename ?? [];
  const { readManifests, shownName } = await import('./from-files.js');
  const found = readManifests(files, namespace);
  const subjects = found.subjects.filter(
    ({ kind, name }) => !reference || (kind === reference.kind.kind && name === reference.name),
  );
  const wanted = reference ? `${reference.kind.kind} ${reference.name}` : 'pod or workload';
  if (subjects.length === 0)
    fail(
      found.errors.length > 0
        ? found.errors
        : [`there is no ${wanted} in ${files.map(shownName).join(', ')}`],
    );
  if (subjects.length > MAX_WORKLOADS)
    fail([`there are more than ${MAX_WORKLOADS} workloads; name one, as in KIND/NAME`]);
  return { ...found, subjects };
}

/** A RuntimeClass in the files counts, since it would be applied with them. */
async function needsOfEach(
  fleet: Fleet,
  subjects: readonly Subject[],
  inFiles: ReadonlyMap<string, V1RuntimeClass>,
): Promise<Map<Subject, Needs>> {
  const classes = new Map<string | undefined, V1RuntimeClass | null | undefined>(inFiles);
  for (const { runtimeClassName: name } of subjects.map(({ spec }) => spec))
    if (name && !classes.has(name)) classes.set(name, await readRuntimeClass(fleet, name));
  return new Map(
    subjects.map((subject) => {
      const { kind, spec, isAdmitted } = subject;
      const runtimeClass = classes.get(spec.runtimeClassName);
      const needs = needsOf(spec, { runtimeClass, isAdmitted, isDaemon: kind === 'DaemonSet' });
      return [subject, needs];
    }),
  );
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
