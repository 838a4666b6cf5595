// Checks the configs that the ConfigMaps of a manifest hold, and its objects of NFD's.
import { valueAt } from '../../../config/problem.js';
import type { LocatedDocument } from '../../../config/yaml-lines.js';
import { nfdKindAt, objectsIn } from '../../inputs/manifest.js';
import { checkConfigText } from './config.js';
import type { Finding } from './finding.js';

const KEY = 'config.yaml';
const NOT_TEXT = `${KEY} is a map or a list, but a ConfigMap holds only text; write "${KEY}: |" with the config indented below it`;

export async function checkManifest(
  source: string,
  documents: readonly LocatedDocument[],
): Promise<Finding[]> {
  const hasNfdObjects = documents.some(({ value }) =>
    objectsIn(value).some((path) => nfdKindAt(value, path)),
  );
  const configs = documents.flatMap((document) =>
    objectsIn(document.value).flatMap((object) => {
      const path = [...object, 'data', KEY];
      const text = valueAt(document.value, path);
      const isConfigMap = valueAt(document.value, [...object, 'kind']) === 'ConfigMap';
      return isConfigMap && text !== undefined ? { document, path, text: text ?? '' } : [];
    }),
  );
  if (configs.length === 0 && !hasNfdObjects) {
    const message = `holds no ConfigMap with the key ${KEY}, and no NodeFeatureRule or NodeFeature`;
    return [{ severity: 'error', message }];
  }

  const findings = configs.map(async ({ document, path, text }): Promise<Finding[]> => {
    if (typeof text !== 'string')
      return [{ severity: 'error', line: document.lineOf({ path }), message: NOT_TEXT }];
    const lines = text.split('\n');
    return (await checkConfigText(text)).map(({ severity, line, message }) => ({
      severity,
      line: document.lineOf({ path, rest: line ? lines.slice(line - 1).join('\n') : undefined }),
      message,
    }));
  });
  const ofObjects = hasNfdObjects ? (await import('./nfd-objects.js')).checkNfdObjects(source) : [];
  return [...(await Promise.all(findings)).flat(), ...ofObjects];
}
