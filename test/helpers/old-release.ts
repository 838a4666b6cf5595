// What release 0.1.0 left behind, and what the changelog tells its users to do.
import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { PROJECT } from './paths.js';

/** The labels that release 0.1.0 had built in, and the fact of each. */
export const LOCATION_FACTS = {
  'hostcaps.dev/cloud.zone': 'zone',
  'hostcaps.dev/cloud.zone-id': 'zoneId',
  'hostcaps.dev/cloud.region': 'region',
};

const isLocation = (key) => Object.hasOwn(LOCATION_FACTS, key.replace(/^f:/, ''));

export const locationIn = (labels) =>
  Object.fromEntries(Object.entries(labels).filter(([key]) => isLocation(key)));

/** Parses a Node or a snapshot as if release 0.1.0 had never given the location labels. */
export function parseWithoutLocation(text) {
  return JSON.parse(text, (key, value) => {
    if (key === 'hostcaps.dev/status') return JSON.stringify(parseWithoutLocation(value));
    if (Array.isArray(value))
      return value.filter((item) => typeof item !== 'string' || !isLocation(item));
    return isLocation(key) ? undefined : value;
  });
}

export const readOld = (name) =>
  fs.readFileSync(path.join(PROJECT, 'test/fixtures/release-0.1.0', name), 'utf8');

/** The rules that keep the location labels, as users would copy them. */
export function locationRules() {
  const changelog = fs.readFileSync(path.join(PROJECT, 'CHANGELOG.md'), 'utf8');
  const [, yaml] = /#### Keep the zone and region labels.*?```yaml\n(.*?)```/s.exec(changelog);
  return load(yaml).rules;
}

/** A written tree gave no size of memory then. The rest are new labels. */
export const MEMORY = { 'hostcaps.dev/memory.gib': '64' };
export const ADDED = {
  ...MEMORY,
  'gpu.hostcaps.dev/nvidia-h100': '1',
  'hostcaps.dev/gpu.model': 'h100',
  'hostcaps.dev/gpu.memory-gib': '80',
};

/** With the flags that a real Zen 3 has and the fixture lacks. They give no label. */
export function oldHost() {
  const files = JSON.parse(readOld('host.json'));
  const flags = /^flags.*/m;
  return {
    ...files,
    'proc/cpuinfo': files['proc/cpuinfo'].replace(flags, '$& pclmulqdq sse4a vaes vpclmulqdq'),
  };
}
