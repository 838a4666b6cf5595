import test from 'ava';
import { WritePace } from '../../src/agent/reports/pace.js';
import { buildReport } from '../../src/report/build.js';
import { describeChange } from '../../src/report/differences.js';
import { Drafter } from '../../src/report/draft.js';
import { historyOf, LOSS_LABEL } from '../../src/report/format.js';
import { lossesIn } from '../../src/report/history.js';

const node = { name: 'a', uid: '1' };
const ok = (facts) => ({ state: 'ok', facts });
const FAILED = { state: 'failed', error: 'no' };
const gpus = (count) =>
  ok({
    heldLabels: [],
    devices: Array.from({ length: count }, (_, index) => ({
      vendor: 'nvidia',
      address: `${index}`,
    })),
  });
const pci = (...ids) =>
  ok({
    devices: ids.map((each, index) => {
      const [kind, vendor, device] = each.split(/[ :]/);
      return { address: `${index}`, class: kind, vendor, device };
    }),
  });

/** Each step is a new process, which knows only the stored report. */
const after = (...steps) =>
  steps.reduce((earlier, readings, index) => {
    const facts = new Map(Object.entries<any>(readings));
    return JSON.parse(JSON.stringify(buildReport({ node, facts, earlier, time: index * 1000 })));
  }, undefined);
const told = (changes) => changes.map(describeChange);

test('a change has its time and both values', (t) => {
  t.deepEqual(historyOf(after({ gpu: gpus(8) }, { gpu: gpus(8) }, { gpu: gpus(7) })), [
    { time: '1970-01-01T00:00:02Z', fact: 'gpu.count', from: 8, to: 7 },
  ]);
});

test('a gap is no change, and what changed in it is recorded after it', (t) => {
  const gap = [{ gpu: gpus(8) }, { gpu: FAILED }, {}];
  t.deepEqual(historyOf(after(...gap, { gpu: gpus(8) })), []);
  t.deepEqual(told(historyOf(after(...gap, { gpu: gpus(7) }))), ['7 GPUs, was 8']);
  const memory = (gib) => ({ memory: ok({ gib, hugePages: [] }) });
  t.deepEqual(told(historyOf(after(memory(64), memory(null), memory(32)))), [
    '32 GiB of memory, was 64',
  ]);
});

test('what flaps displaces only itself', (t) => {
  const flaps = Array.from({ length: 200 }, (_, index) => ({
    gpu: gpus(7),
    modules: ok({ loaded: [`m${index}`] }),
    runtime: ok({ version: `${index % 2}`, handlers: [], withheld: [], notLoaded: [] }),
  }));
  const history = historyOf(after({ gpu: gpus(8) }, ...flaps));
  t.is(describeChange(history[0]), '7 GPUs, was 8');
  t.is(history.at(-1).time, '1970-01-01T00:03:20Z');
  t.true(JSON.stringify(history).length <= 3000);
});

test('hardware is lost while it is recent, and neither back nor replaced', (t) => {
  const lost = (since, ...steps) => told(lossesIn(historyOf(after(...steps)), since));
  const counts = (...all) => all.map((count) => ({ gpu: gpus(count) }));
  t.deepEqual(lost(0, ...counts(8, 6, 7)), ['7 GPUs, was 8']);
  t.deepEqual(lost(0, ...counts(8, 7, 8)), []);
  t.deepEqual(lost(2000, ...counts(8, 7)), []);
  t.deepEqual(lost(0, { pci: pci('0200 8086:1521') }, { pci: pci('0200 15b3:1017') }), []);
  t.deepEqual(lost(0, { pci: pci('0200 8086:1521') }, { pci: pci('0108 144d:a824') }), [
    '0 PCI devices 0200 8086:1521, was 1',
  ]);
  t.truthy(after(...counts(8, 7)).metadata.labels[LOSS_LABEL]);
  t.is(after(...counts(8, 7, 8)).metadata.labels, undefined);
});

test("pods' volumes and cards, transient units and an error's text are no reason to write", (t) => {
  const host = (pods, error) => ({
    node,
    facts: new Map<string, any>([
      [
        'pci',
        pci(...Array.from({ length: pods }, () => ['0108 1d0f:8061', '0200 1d0f:ec20']).flat()),
      ],
      [
        'storage',
        ok({
          disks: Array.from({ length: pods }, (_, index) => ({
            name: `nvme${index}n1`,
            local: false,
          })),
        }),
      ],
      [
        'network',
        ok({
          links: Array.from({ length: pods }, (_, index) => ({
            name: `eth${index}`,
            driver: 'ena',
          })),
        }),
      ],
      ['services', ok({ running: ['kubelet', `run-u${pods}`, `sshd@${pods}-10.0.0.1:22`] })],
      ['cloud', { state: 'failed', error }],
    ]),
  });
  const { report } = new Drafter().draft(host(1, 'a'), undefined, 0);
  t.deepEqual(new Drafter().draft(host(3, 'b'), report, 1000).reasons, []);
});

test('a source that flaps is written ever more seldom, and delays no other', (t) => {
  const pace = new WritePace();
  let [time, writes] = [0, 0];
  for (; time < 3_600_000; time = pace.dueAt('network'), writes++)
    pace.noteWrite(['network'], time);
  t.is(writes, 13);
  t.is(pace.dueAt('gpu'), 0);
  pace.noteWrite(['network'], (time += 86_400_000));
  t.is(pace.dueAt('network'), time + 1000);
});

test('a disk whose model cannot be read is no other disk', (t) => {
  const disk = (model) => ({
    storage: ok({ disks: [{ name: 'sda', sizeBytes: 1e12, model, local: true }] }),
  });
  t.deepEqual(historyOf(after(disk('A'), disk(null), disk('A'))), []);
  t.is(historyOf(after(disk('A'), disk(null), disk('B'))).length, 2);
});
