// A file of Kubernetes objects.
import fs from 'node:fs';
import { valueAt, type Path } from '../../config/problem.js';
import { AS_HELM_READS } from '../../config/yaml-types.js';
import { readBounded } from '../../host/read-bounded.js';
import { decodeText } from '../../host/read-text.js';

const STDIN = 0;
const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
/** As kubectl reads it, so that a number with no quotes is a number. */
export const MANIFEST_YAML = { schema: AS_HELM_READS, maxDepth: 100 };

const NFD_KINDS = ['NodeFeatureRule', 'NodeFeature'] as const;

export function readManifestText(file: string, decode = decodeText): string {
  return decode(readBounded(file === '-' ? STDIN : fs.openSync(file, 'r'), MAX_MANIFEST_BYTES));
}

/** Where each object of a document is. `kubectl get -o yaml` puts several in a List. */
export function objectsIn(document: unknown): Path[] {
  const items = valueAt(document, ['items']);
  return Array.isArray(items) ? items.map((_, index) => ['items', index]) : [[]];
}

/** The items of a NodeFeatureRuleList need not state their kind. */
export function nfdKindAt(document: unknown, path: Path) {
  const kind = valueAt(document, [...path, 'kind']);
  const ofList = kind === undefined && path.length > 0 && valueAt(document, ['kind']);
  return NFD_KINDS.find((known) => kind === known || ofList === `${known}List`);
}

/** YAML's aliases can make a short text stand for a value that is huge, or that holds itself. */
export function requireBoundedSize(document: unknown): void {
  let size = 0;
  for (const waiting = [document]; waiting.length > 0;) {
    const value = waiting.pop();
    if (typeof value === 'string') size += value.length;
    for (const [key, member] of Object.entries(typeof value === 'object' ? (value ?? {}) : {})) {
      size += Array.isArray(value) ? 1 : 1 + key.length;
      waiting.push(member);
    }
    if (size > MAX_MANIFEST_BYTES) throw new Error('its aliases make it larger than 4 MiB');
  }
}
