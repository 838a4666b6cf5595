// Finds the worker's config and rules in the kinds of file that hold them.
import { isMap, pairsOf } from './fields.js';
import type { Remarks } from './remarks.js';

/** The names under which other charts include NFD's. */
const SUBCHARTS = ['node-feature-discovery', 'nfd'];

export type Part = { place: string } & (
  { kind: 'config'; config: unknown } | { kind: 'rules'; rules: unknown[] } | { kind: 'object' }
);

/** The documents of a YAML text. */
export type Parse = (text: string, place: string) => unknown[];

const at = (value: unknown, ...path: string[]) =>
  path.reduce((owner, key) => (isMap(owner) ? owner[key] : undefined), value);

export function partsOf(document: unknown, place: string, parse: Parse, remarks: Remarks): Part[] {
  const configIn = (text: unknown, inner: string): Part[] => {
    const [config = null] = typeof text === 'string' ? parse(text, inner) : [text];
    return [{ kind: 'config', place: inner, config }];
  };
  const loseMaster = (config: unknown, inner: string) => {
    for (const [key, value] of pairsOf(config, inner))
      if (value) remarks.lose(`${inner}: ${key}`, "the master's settings are not carried over");
  };

  function inConfigMap(object: unknown): Part[] {
    return pairsOf(at(object, 'data'), `${place}: data`).flatMap(([key, text]): Part[] => {
      const inner = `${place}: ${key}`;
      if (key === 'nfd-worker.conf' || key === 'nfd-worker-conf') return configIn(text, inner);
      const [content] = parse(String(text), inner);
      if (Array.isArray(content)) return [{ kind: 'rules', place: inner, rules: content }];
      if (key === 'nfd-master.conf') loseMaster(content, inner);
      else if (isWorkerConfig(content)) return configIn(content, inner);
      else if (content !== undefined)
        remarks.note(inner, "it is not the worker's, and is left out");
      return [];
    });
  }

  function inValues(values: unknown): Part[] {
    loseMaster(at(values, 'master', 'config'), `${place}: master.config`);
    for (const part of ['worker', 'master']) {
      const args = at(values, part, 'extraArgs');
      if (Array.isArray(args) && args.length > 0)
        remarks.lose(`${place}: ${part}.extraArgs`, 'flags are not carried over');
    }
    return configIn(at(values, 'worker', 'config'), `${place}: worker.config`);
  }

  if (Array.isArray(document)) return [{ kind: 'rules', place, rules: document }];
  const [kind, items] = [at(document, 'kind'), at(document, 'items')];
  if (Array.isArray(items)) return items.flatMap((item) => partsOf(item, place, parse, remarks));
  if (kind === 'ConfigMap') return inConfigMap(document);
  if (kind === 'NodeFeatureRule' || kind === 'NodeFeature') return [{ kind: 'object', place }];
  if (kind === 'NodeFeatureDiscovery')
    return configIn(at(document, 'spec', 'workerConfig', 'configData'), `${place}: configData`);
  if (kind !== undefined) return [];
  const values = [document, ...SUBCHARTS.map((name) => at(document, name))].find(
    (each) => at(each, 'worker') ?? at(each, 'master'),
  );
  if (values) return inValues(values);
  return isWorkerConfig(document) ? configIn(document, place) : [];
}

function isWorkerConfig(document: unknown): boolean {
  if (!isMap(document)) return false;
  const keys = Object.keys(document);
  return keys.length === 0 || keys.some((key) => /^(core|sources)$/i.test(key));
}
