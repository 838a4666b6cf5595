import test from 'ava';
import { NFD, objectPlanner, ruleObject } from '../../helpers/nfd-objects.js';
import { reasonsIn } from '../../helpers/planning.js';

test("overriding one of NFD's built-in labels is no conflict", async (t) => {
  const { plan } = await objectPlanner({ nfd: { labels: true } });
  const key = `${NFD}system-os_release.ID`;
  const result = plan([ruleObject('mine', { labels: { [key]: 'custom' } })]);
  t.deepEqual(
    [result.entries.get(key), reasonsIn(result)],
    ['custom', [`${key} nfd:os overridden`]],
  );
});
