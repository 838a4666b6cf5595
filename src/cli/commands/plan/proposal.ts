// What the files of -f ask for.
import type {
  KubernetesObject,
  V1ConfigMap,
  V1DaemonSet,
  V1ValidatingAdmissionPolicy,
} from '@kubernetes/client-node';
import { DEFAULT_CONFIG, type Config } from '../../../config/config.js';
import { parseConfig } from '../../../config/parse.js';
import { valueAt } from '../../../config/problem.js';
import { readYaml } from '../../../config/yaml.js';
import { UsageError } from '../../../model/errors.js';
import type { NfdObject } from '../../../nfd/objects/readings.js';
import {
  MANIFEST_YAML,
  objectsIn,
  readManifestText,
  requireBoundedSize,
} from '../../inputs/manifest.js';
import { nfdObjectsIn } from '../../inputs/nfd-files.js';
import { warn } from '../../render/output.js';
import type { FileKind } from '../validate/kind.js';
import { describeReport, reportOn, type Report } from '../validate/validate.js';
import { mergeValues, type HelmValues } from './helm-values.js';
import { settingsOfDaemonSet, settingsOfValues, type PodSettings } from './pod-settings.js';
import { isPolicyOnNodes } from './policy-of-object.js';

export const CHART_LABEL = ['app.kubernetes.io/name', 'hostcaps'] as const;
export const CONFIG_KEY = 'config.yaml';

export interface Proposal {
  /** Undefined if there are only objects of NFD's. */
  config?: Config;
  values?: HelmValues;
  pod?: PodSettings;
  /** That of a rendered manifest. */
  policy?: V1ValidatingAdmissionPolicy;
  installsNfdCrds: boolean;
  nfdObjects: [kind: string, NfdObject][];
}

type File = Report & { text: string };

export async function configOf(text: string): Promise<Config> {
  return { ...DEFAULT_CONFIG, ...(await parseConfig(text)) };
}

export async function readProposal(names: readonly string[]): Promise<Proposal> {
  const files = await readFiles(names);
  const ofKind = (kind: FileKind) => files.filter((file) => file.kind === kind);
  requireSound(files.filter(({ kind }) => kind !== 'values'));
  const fromValues = ofKind('values').length > 0 ? await readValues(ofKind('values')) : undefined;
  const documents = ofKind('manifest').flatMap(documentsOf);
  const objects = documents.flatMap((document) =>
    objectsIn(document).map((path) => Object(valueAt(document, path)) as KubernetesObject),
  );
  const charts = <Item>(kind: string) =>
    objects.filter((each) => each.kind === kind && isOfChart(each)) as Item[];

  // The chart's check has a ConfigMap of its own, with a copy of the config.
  const [text, another] = new Set([
    ...ofKind('config').map((file) => file.text),
    ...(fromValues ? [fromValues.configText] : []),
    ...configsIn(objects),
  ]);
  if (another !== undefined)
    throw new UsageError('the files hold more than one config; only Helm values files merge');
  const [daemonSet] = charts<V1DaemonSet>('DaemonSet');
  const values = fromValues?.values;
  return {
    config: text === undefined ? undefined : await configOf(text),
    values,
    pod: values ? settingsOfValues(values) : daemonSet && settingsOfDaemonSet(daemonSet),
    policy: charts<V1ValidatingAdmissionPolicy>('ValidatingAdmissionPolicy').find(isPolicyOnNodes),
    installsNfdCrds:
      Boolean(values?.nfdCrds?.enabled) ||
      objects.some(({ metadata }) => metadata?.name === 'nodefeaturerules.nfd.k8s-sigs.io'),
    nfdObjects: nfdObjectsIn(documents),
  };
}

async function readFiles(names: readonly string[]): Promise<File[]> {
  // Standard input can be read only once.
  const texts = new Map<string, string>();
  const read = (name: string) =>
    texts.get(name) ?? texts.set(name, readManifestText(name)).get(name) ?? '';
  const reports = await Promise.all(names.map((name) => reportOn(name, read)));
  const files = reports.map((report) => ({ ...report, text: texts.get(report.file) ?? '' }));
  if (!files.some(({ kind }) => kind === 'values')) return files;
  // Helm takes a file that sets nothing, which alone looks like a config.
  const isBlank = ({ kind, text }: File) =>
    kind === 'config' && readYaml(text).every((each) => Object.keys(each ?? {}).length === 0);
  return files.filter((file) => !isBlank(file));
}

/** One file need not be sound alone, since a later one may complete or correct it. */
async function readValues(files: readonly File[]) {
  if (files.length === 1) requireSound(files);
  const { configTextOf } = await import('../validate/values.js');
  const merged = files.flatMap(documentsOf).reduce((all, each) => mergeValues(all, each ?? {}), {});
  const values = merged as HelmValues;
  const isOneDocument = files.length === 1 && files.flatMap(documentsOf).length === 1;
  if (!isOneDocument) {
    const report = await reportOn('the merged values', () =>
      JSON.stringify({ config: {}, ...values }),
    );
    const problems = report.problems.map(({ severity, message }) => ({ severity, message }));
    if (!report.sound)
      requireSound(files.every(({ sound }) => sound) ? [{ ...report, problems }] : files);
  }
  return { values, configText: configTextOf(values.config) };
}

function documentsOf({ text }: File): unknown[] {
  const documents = readYaml(text, MANIFEST_YAML);
  requireBoundedSize(documents);
  return documents;
}

function isOfChart({ metadata }: KubernetesObject): boolean {
  return metadata?.labels?.[CHART_LABEL[0]] === CHART_LABEL[1];
}

function configsIn(objects: readonly KubernetesObject[]): string[] {
  return objects.flatMap(({ kind, data }: V1ConfigMap) =>
    kind === 'ConfigMap' ? (data?.[CONFIG_KEY] ?? []) : [],
  );
}

/** Warnings are left out, since the plan shows each key that would be skipped. */
function requireSound(files: readonly Report[]): void {
  const unsound = files.filter(({ sound }) => !sound);
  if (unsound.length === 0) return;
  for (const line of unsound.map(describeReport).join('').trimEnd().split('\n')) warn(line);
  throw new UsageError(`not sound: ${unsound.map(({ file }) => file).join(', ')}`);
}
