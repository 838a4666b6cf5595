// What test/cluster/why-scheduler.test.ts cannot ask a real scheduler.
import test from 'ava';
import { afterChanges, candidateOf } from '../../src/schedule/candidate.js';
import { isPodOf } from '../../src/schedule/kinds.js';
import { lacksOf } from '../../src/schedule/lacks.js';
import { needsOf } from '../../src/schedule/needs.js';
import { unjudgedIn } from '../../src/schedule/unjudged.js';
import { describeLack } from '../../src/schedule/wording.js';

const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'k', effect }));
const lacks = (spec, node, origin?) =>
  lacksOf(needsOf({ containers: [], ...spec }, origin), node).map(describeLack);

test("a pod that names its Node heeds only NoExecute taints, unless it is a DaemonSet's", (t) => {
  const node = candidateOf({ metadata: { name: 'a' }, spec: { taints, unschedulable: true } });
  t.deepEqual(lacks({ nodeName: 'a' }, node), ['a toleration of k:NoExecute']);
  t.is(lacks({ nodeName: 'a' }, node, { isDaemon: true }).length, 2);
  t.is(lacks({ nodeName: 'b' }, node)[0], 'the name b');
});

test('an affinity with no terms matches no Node', (t) => {
  const required = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [] } };
  t.deepEqual(lacks({ affinity: { nodeAffinity: required } }, candidateOf({})), [
    'an empty term, which matches no Node',
  ]);
});

test('a stored pod keeps what admission gave it, though its class has changed', (t) => {
  const runtimeClass = {
    metadata: { name: 'c' },
    handler: 'h',
    overhead: { podFixed: { memory: '1Gi', 'a/b': '2' } },
    scheduling: { nodeSelector: { pool: 'new' } },
  };
  const spec = { containers: [], runtimeClassName: 'c', overhead: { 'a/b': '1' } };
  t.deepEqual(lacks(spec, candidateOf({}), { runtimeClass, isAdmitted: true }), ['1 a/b']);
  t.regex(needsOf(spec, { runtimeClass }).obstacle, /its overhead is not that of/);
  const saved = { ...spec, overhead: { memory: '1024Mi', 'a/b': '2' } };
  t.deepEqual(lacks(saved, candidateOf({}), { runtimeClass }), ['pool=new', '2 a/b']);
});

test("a plan's changes reach labels, taints and resources", (t) => {
  const node = candidateOf({ metadata: { labels: { pool: 'a' } }, spec: { taints } });
  const spec = {
    nodeSelector: { pool: 'a' },
    containers: [{ resources: { limits: { 'a/b': '1' } } }],
  };
  const changes = [
    { id: 'pool', to: undefined },
    { id: 'taint:k:NoExecute', to: undefined },
    { id: 'taint:k:NoSchedule', to: 'v' },
    { id: 'resource:a/b', to: '1' },
  ];
  t.deepEqual(lacks(spec, afterChanges(node, changes)), [
    'pool=a',
    'a toleration of k=v:NoSchedule',
  ]);
  t.is(lacks(spec, node).length, 3);
});

test("a CronJob's pods are those of the Jobs that it made", (t) => {
  const ofJob = (name) => ({ namespace: 'n', ownerReferences: [{ kind: 'Job', name }] }) as any;
  const cronJob = { kind: 'CronJob', namespace: 'n', name: 'scan' };
  t.true(isPodOf(ofJob('scan-29980000'), cronJob));
  t.false(isPodOf(ofJob('scan-all-29980000'), cronJob));
  t.false(isPodOf(ofJob('scan-29980000'), { ...cronJob, namespace: 'other' }));
});

test('only constraints that can keep a pod off a Node are named as not judged', (t) => {
  const soft: any = {
    containers: [{ ports: [{ containerPort: 80 }] }],
    volumes: [{ emptyDir: {} }],
    schedulerName: 'default-scheduler',
    affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{}] } },
    topologySpreadConstraints: [{ whenUnsatisfiable: 'ScheduleAnyway' }],
  };
  t.deepEqual(unjudgedIn(soft), []);
  t.deepEqual(unjudgedIn({ ...soft, hostNetwork: true, overhead: { 'hugepages-2Mi': '2Mi' } }), [
    'huge pages',
    'host ports',
  ]);
});
