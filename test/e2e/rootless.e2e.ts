import test from 'ava';
import { shippedManifest } from '../helpers/chart.js';
import { startWholeNode } from './whole-node.js';

test('a whole node in a user namespace is labelled as rootless', async (t) => {
  const { node, apply, rolledOut } = await startWholeNode(t, { rootless: true });
  // The namespace maps one user, so no pod in it can be anything but root.
  await apply(
    shippedManifest().replaceAll('65532', '0').replace('runAsNonRoot: true', 'runAsNonRoot: false'),
  );
  await rolledOut();
  t.is((await node.labels())['hostcaps.dev/running-in-user-namespace'], 'true');
  t.is((await node.skipped())['kubernetes.io/running-in-user-namespace'], 'restricted');
});
