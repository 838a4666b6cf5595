import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  V1Container,
  V1PodSpec,
  V1ResourceRequirements,
  V1Toleration,
} from '@kubernetes/client-node';
import test from 'ava';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { readManifests } from '../../src/cli/commands/why/from-files.js';
import { podSpecAt } from '../../src/cli/commands/why/manifest-schema.js';
import { parseReference } from '../../src/cli/commands/why/subject.js';
import { needsOf } from '../../src/schedule/needs.js';
import { unjudgedIn } from '../../src/schedule/unjudged.js';
import { temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { holds } from '../helpers/properties.js';

const spec = { containers: [{ name: 'main' }], nodeSelector: { pool: 'a' } };
const pod = (name) => ({ kind: 'Pod', metadata: { name }, spec });
const read = (t, content) => readManifests([temporaryFile(t, content)], 'default');
const namesIn = ({ subjects }) => subjects.map(({ kind, name }) => `${kind}/${name}`);

test('every way of saving two pods gives the same', (t) => {
  const pods = [pod('a'), pod('b')];
  const yaml = `# Source: chart\n---\n${pods.map((each) => dump(each)).join('---\n---\n')}`;
  const utf16 = Buffer.from(`\ufeff${yaml}`, 'utf16le');
  const contents = [
    `\ufeff${yaml.replaceAll('\n', '\r\n')}`,
    utf16,
    Buffer.from(utf16).swap16(),
    JSON.stringify(
      { kind: 'List', items: [pods[0], { kind: 'List', items: [pods[1]] }] },
      null,
      '\t',
    ),
    JSON.stringify({ kind: 'PodList', items: pods.map((each) => ({ ...each, kind: undefined })) }),
    JSON.stringify(pods),
    pods.map((each) => JSON.stringify(each, null, 2)).join('\n'),
    pods.map((each) => JSON.stringify(each)).join('\r\n'),
  ];
  const expected = read(t, yaml);
  t.deepEqual(namesIn(expected), ['Pod/a', 'Pod/b']);
  for (const content of contents) t.deepEqual(read(t, content), expected);

  const folder = temporaryDirectory(t);
  for (const name of ['a.yml', 'b.json', 'c.md'])
    fs.writeFileSync(path.join(folder, name), JSON.stringify(pod(name[0])));
  t.deepEqual(readManifests([folder], 'default'), expected);
});

test("it finds each kind's template, and passes over other objects", (t) => {
  const template = { template: { spec } };
  const found = read(
    t,
    JSON.stringify([
      { kind: 'CronJob', metadata: { name: 'a' }, spec: { jobTemplate: { spec: template } } },
      { kind: 'Job', apiVersion: 'batch/v1', metadata: { generateName: 'b-' }, spec: template },
      {
        kind: 'Rollout',
        apiVersion: 'argoproj.io/v1alpha1',
        metadata: { name: 'c' },
        spec: template,
      },
      { kind: 'StatefulSet', spec: { ...template, volumeClaimTemplates: [{}] } },
      { kind: 'Job', apiVersion: 'batch.volcano.sh/v1alpha1', spec: { tasks: [] } },
      { kind: 'Service', spec: {} },
    ]),
  );
  t.deepEqual(namesIn(found), ['CronJob/a', 'Job/b-', 'Rollout/c', 'StatefulSet/(unnamed)']);
  t.deepEqual(found.errors, []);
  t.deepEqual(found.subjects[3].unjudged, ['volume claims']);
});

test('a mistake that would change the answer is named', (t) => {
  const mistakes: [object, RegExp][] = [
    [{ nodeselector: {} }, /spec.nodeselector: unknown field; did you mean nodeSelector/],
    [{ nodeSelector: { a: 8 } }, /spec.nodeSelector.a: .* in quotes/],
    [{ nodeSelector: ['a'] }, /spec.nodeSelector: expected keys and values/],
    [{ tolerations: [{ operator: 'exists' }] }, /tolerations\[0\].operator: expected one of/],
    [{ containers: [{ resources: { limit: {} } }] }, /did you mean limits/],
    [{ overhead: { 'a/b': 'two' } }, /expected a quantity/],
    [{ runtimeClassName: '../nodes' }, /is not a valid name/],
    [{ containers: null }, /spec.containers: is missing/],
  ];
  for (const [fields, message] of mistakes)
    t.throws(() => podSpecAt({ spec: { ...spec, ...fields } }, ['spec']), { message });
  t.deepEqual(podSpecAt({ ...spec, affinity: null, tolerations: null }, []), spec);
  t.regex(read(t, 'a: &a [*a]').errors[0], /larger than 4 MiB/);
});

test('no field of a real pod is taken for a slip', (t) => {
  const fieldsOf = ({ attributeTypeMap }) =>
    Object.fromEntries(attributeTypeMap.map(({ baseName }) => [baseName, undefined]));
  const containers = [{ ...fieldsOf(V1Container), resources: fieldsOf(V1ResourceRequirements) }];
  const tolerations = [fieldsOf(V1Toleration)];
  t.notThrows(() => podSpecAt({ ...fieldsOf(V1PodSpec), containers, tolerations }, []));
});

test('whatever passes the schema can be judged', (t) => {
  const key = fc.constantFrom(
    ...'containers initContainers resources limits a/b ports volumes affinity nodeAffinity podAffinity tolerations overhead nodeSelector os'.split(
      ' ',
    ),
  );
  const junk = fc.anything({
    key,
    maxDepth: 4,
    values: [fc.constantFrom(null, '1', 2, true, {}, [])],
  });
  holds(t, [fc.dictionary(key, junk, { maxKeys: 2 })], (fields) => {
    let checked;
    try {
      checked = podSpecAt({ ...spec, ...fields }, []);
    } catch (error) {
      assert.match(error.message, /expected|is missing|unknown field/);
      return;
    }
    needsOf(checked);
    unjudgedIn(checked);
  });
});

test('a workload is named as for kubectl', (t) => {
  const spellings = {
    Pod: ['a', 'po/a', 'pods a'],
    DaemonSet: ['ds/a', 'DaemonSet/a', 'daemonsets.apps/a', 'daemonsets.v1.apps/a'],
    CronJob: ['cj/a', 'cronjob.batch/a'],
    StatefulSet: ['sts a'],
  };
  for (const [kind, all] of Object.entries(spellings))
    for (const typed of all)
      t.like(parseReference(typed.split(' ')), { kind: { kind }, name: 'a' });
  for (const typed of ['ml/a', 'jobs.apps/a', 'pod/', 'pod/a pod/b', 'pod/..'])
    t.throws(() => parseReference(typed.split(' ')), { message: /is not one/ });
});
