import test from 'ava';
import { probesToRead } from '../../src/plan/probing.js';
import { configOf, planner } from '../helpers/planning.js';

const isRead = async (name, settings, allFacts?) =>
  probesToRead(await configOf(settings), new Map(), allFacts).some(
    ({ probe }) => probe.name === name,
  );

test('a probe that gives labels is read unless it is disabled', async (t) => {
  t.true(await isRead('pci', {}));
  t.false(await isRead('pci', { probes: { disable: ['pci'] } }));
  t.false(await isRead('pci', { probes: { disable: ['pci'] } }, true));
});

test('a probe that gives no label is read only for a rule, for NFD mode or for all facts', async (t) => {
  t.false(await isRead('kconfig', {}));
  t.true(await isRead('kconfig', { rules: [{ name: 'a', when: '"A" in kconfig.options' }] }));
  t.true(await isRead('kconfig', { nfd: { labels: true } }));
  t.true(await isRead('kconfig', {}, true));
  t.false(await isRead('nfd-features', {}, true));
});

test('a plan lists each source once, with the config last, and hides the gate, the backfill and the records', async (t) => {
  const { plan } = await planner({ rules: [{ name: 'a' }], liftTaint: true });
  t.deepEqual(
    plan()
      .sources.filter(({ kind }) => kind !== 'probe')
      .map(({ name }) => name),
    ['features', 'rule:a', 'config'],
  );
});
