// The workloads and RuntimeClasses in manifests.
import fs from 'node:fs';
import path from 'node:path';
import type { V1RuntimeClass } from '@kubernetes/client-node';
import { isMapping, valueAt } from '../../../config/problem.js';
import { readYaml } from '../../../config/yaml.js';
import { decodeText } from '../../../host/read-text.js';
import { messageOf } from '../../../model/errors.js';
import { IN_TEMPLATE, WORKLOAD_KINDS } from '../../../schedule/kinds.js';
import { MANIFEST_YAML, readManifestText, requireBoundedSize } from '../../inputs/manifest.js';
import { podSpecAt, runtimeClassOf } from './manifest-schema.js';
import { unjudgedOf, type Subject } from './subject.js';

export interface Manifests {
  subjects: Subject[];
  runtimeClasses: Map<string, V1RuntimeClass>;
  /** A file or an object that is not sound costs only itself. */
  errors: string[];
}

export function readManifests(given: readonly string[], namespace: string): Manifests {
  const found: Manifests = { subjects: [], runtimeClasses: new Map(), errors: [] };
  const attempt = (place: string, work: () => void) => {
    try {
      work();
    } catch (error) {
      found.errors.push(`${place}: ${messageOf(error)}`);
    }
  };
  for (const file of new Set(given.flatMap(filesIn))) {
    const shown = shownName(file);
    attempt(shown, () => {
      for (const [kind, object] of objectsOf(readDocuments(file))) {
        const name =
          metadataOf(object, 'name') ?? metadataOf(object, 'generateName') ?? '(unnamed)';
        attempt(`${shown}: ${kind} ${name}`, () => {
          if (kind === 'RuntimeClass') found.runtimeClasses.set(name, runtimeClassOf(object));
          const specAt = specPathOf(kind, object);
          if (!specAt) return;
          const spec = podSpecAt(object, specAt);
          found.subjects.push({
            kind,
            namespace: metadataOf(object, 'namespace') ?? namespace,
            name,
            spec,
            unjudged: unjudgedOf(object, spec),
          });
        });
      }
    });
  }
  return found;
}

export function shownName(file: string): string {
  return file === '-' ? 'stdin' : file;
}

/** As with kubectl, a folder stands for the manifests directly in it. */
function filesIn(given: string): string[] {
  if (given === '-' || !fs.existsSync(given) || !fs.statSync(given).isDirectory()) return [given];
  const names = fs.readdirSync(given).filter((name) => /\.(ya?ml|json)$/i.test(name));
  return names.toSorted().map((name) => path.join(given, name));
}

function readDocuments(file: string): unknown[] {
  const text = readManifestText(file, decodeAsKubectl);
  // jq prints one object after another, with nothing between them.
  const isJson = /^\s*\{/.test(text);
  const documents = readYaml(
    isJson ? text.replaceAll(/(?<=\})\r?\n(?=\{)/g, '\n---\n') : text,
    MANIFEST_YAML,
  );
  requireBoundedSize(documents);
  return documents;
}

/** Windows PowerShell's `>` writes UTF-16. */
function decodeAsKubectl(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  if (mark !== 'fffe' && mark !== 'feff') return decodeText(bytes);
  return (mark === 'feff' ? bytes.swap16() : bytes).toString('utf16le', 2);
}

/** Lists can hold Lists, and the items of a PodList need not state their kind. */
function objectsOf(value: unknown, impliedKind = ''): [kind: string, object: object][] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsOf(item, impliedKind));
  if (!isMapping(value)) return [];
  const kind = typeof value.kind === 'string' ? value.kind : impliedKind;
  if (Array.isArray(value.items)) return objectsOf(value.items, kind.replace(/List$/, ''));
  return kind ? [[kind, value]] : [];
}

/** A custom kind, such as Argo's Rollout, counts if it has a template where a Deployment does. */
function specPathOf(kind: string, object: object): readonly string[] | undefined {
  const apiVersion = valueAt(object, ['apiVersion']);
  const isCustom = typeof apiVersion === 'string' && apiVersion.includes('.');
  const known = isCustom ? undefined : WORKLOAD_KINDS.find((each) => each.kind === kind);
  return (
    known?.specAt ?? (valueAt(object, [...IN_TEMPLATE, 'containers']) ? IN_TEMPLATE : undefined)
  );
}

function metadataOf(object: object, field: string): string | undefined {
  const value = valueAt(object, ['metadata', field]);
  return typeof value === 'string' && value ? value : undefined;
}
