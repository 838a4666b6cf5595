// A node's token can write any report. It must cost only that Node's answer.
import test from 'ava';
import fc from 'fast-check';
import { outcomeOn } from '../../src/cli/commands/plan/outcome.js';
import { columnsOf, filterOf } from '../../src/cli/commands/query/expressions.js';
import { inputsOf } from '../../src/cli/commands/query/host-inputs.js';
import { linesOf } from '../../src/cli/render/differences.js';
import { table } from '../../src/cli/render/terminal.js';
import { toNodeView } from '../../src/kube/node-view.js';
import { nfdCpuFlags } from '../../src/nfd/cpu-flags.js';
import { PROBES } from '../../src/probes/list.js';
import { traitsOf } from '../../src/report/differences.js';
import { factsOfReport, historyOf, problemOfReport } from '../../src/report/format.js';
import { toPlain } from '../../src/report/stored-facts.js';
import { configOf } from '../helpers/planning.js';
import { holds } from '../helpers/properties.js';
import { anyFactsOf } from '../helpers/random-facts.js';

const reportWith = (spec): any => ({
  metadata: { ownerReferences: [{ uid: '1' }] },
  spec: { formatVersion: 1, sources: { pci: 'ok', modules: 'ok' }, facts: {}, ...spec },
});

const FILTERS = [
  'pathExists("/a")',
  'sysctl["vm.swappiness"] == "0"',
  '"a" in kernel.cmdline',
  'gpu.devices.size() > 0',
  'pci.devices.exists(d, d.vendor == "10de")',
  '"a" in modules.loaded',
  'runtime.handlers.size() > 0',
  'memory.gib > 1',
];

test('no facts of the right types stop a plan, a query or a comparison', async (t) => {
  const rules = FILTERS.map((when, n) => ({
    name: `r${n}`,
    when,
    labels: { [`a.io/r${n}`]: 'a' },
  }));
  const config = await configOf({ rules, nfd: { labels: true } });
  const scenario: any = { config, isConfigNew: true, outdated: new Map() };
  const queries = [...columnsOf(FILTERS, filterOf(), false).values()];
  const sources = PROBES.map(({ facts }) =>
    fc.tuple(
      fc.constantFrom('ok', 'ok', 'ok', 'unavailable', 'failed'),
      anyFactsOf(facts).map((known) => toPlain(known, facts)),
    ),
  );
  const check = (...stored) => {
    const part = (index) =>
      Object.fromEntries(PROBES.map(({ name }, n) => [name, stored[n][index]]));
    const report = reportWith({ sources: part(0), facts: part(1) });
    const host: any = { report, raw: {}, view: toNodeView({}) };
    outcomeOn(host, scenario);
    traitsOf(factsOfReport(report));
    for (const query of queries) query.ask(inputsOf(host));
  };
  holds(t, sources, check, 150);
});

test("a number in a report sets no list's length", (t) => {
  t.true(nfdCpuFlags({ flags: [], x86Level: 2 ** 40 } as any).length < 10);
});

test('a state that is not text makes the report damaged', (t) => {
  t.is(problemOfReport(reportWith({}), '1'), undefined);
  t.is(problemOfReport(reportWith({ sources: { pci: { toString: 1 } } }), '1'), 'damaged');
});

test('a list that no host has is unknown, and a history is cut', (t) => {
  const facts = factsOfReport(
    reportWith({
      facts: {
        pci: { devices: `class${'\na'.repeat(30_000)}` },
        modules: { loaded: 'a '.repeat(30_000) },
      },
    }),
  );
  for (const source of ['pci', 'modules'])
    t.regex(facts.get(source).error, /more than 20000 items/);
  const history = Array.from({ length: 20_000 }, (_, to) => ({ time: '', fact: 'a', from: 0, to }));
  t.deepEqual(historyOf(reportWith({ history })), history.slice(-100));
});

test('one long cell widens no other row', (t) => {
  const lines = table(
    ['A', 'B'],
    [
      ['x'.repeat(100_000), 'b'],
      ['short', 'b'],
    ],
  ).split('\n');
  t.true(lines[1].endsWith('x   b'));
  t.is(lines[2], 'short   b');
});

test('the work of listing differences grows with their number', (t) => {
  let reads = 0;
  const differences = Array.from({ length: 1000 }, (_, n) => ({
    get fact() {
      reads++;
      return 'modules.loaded';
    },
    item: `${n}`,
    from: 0,
    to: 1,
  }));
  t.is(linesOf(differences, ({ item }) => item).length, 5);
  t.true(reads < 10 * differences.length);
});
