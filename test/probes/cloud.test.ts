import test from 'ava';
import { cloud } from '../../src/probes/cloud/cloud.js';
import { createHostTree } from '../helpers/host-tree.js';
import {
  answer,
  awsHandler,
  azureHandler,
  FIRMWARE,
  gcpHandler,
  startAws,
} from '../helpers/metadata-servers.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';
import { startHttpServer } from '../helpers/servers.js';

async function ask(t, files, handler, options = {}) {
  const metadata = await startHttpServer(t, handler);
  return {
    ...(await read(cloud, createHostTree(t, files), { metadata, ...options })),
    requests: metadata.requests,
  };
}

test('AWS', async (t) => {
  const { labels, requests } = await ask(t, FIRMWARE.aws, awsHandler());
  t.deepEqual(labels, {
    'hostcaps.dev/cloud.provider': 'aws',
    'hostcaps.dev/cloud.instance-type': 'm6i.large',
    'hostcaps.dev/cloud.capacity-type': 'spot',
    'node.kubernetes.io/instance-type': 'm6i.large',
    'topology.kubernetes.io/zone': 'us-west-2-lax-1a',
    'topology.kubernetes.io/region': 'us-west-2',
  });
  t.is(requests.length, 6);
});

test('AWS on Xen, with a life cycle that we do not know', async (t) => {
  const { facts } = await ask(
    t,
    { 'sys/class/dmi/id/bios_version': '4.11.amazon' },
    awsHandler({ 'instance-life-cycle': 'capacity-block' }),
  );
  t.like(facts, { provider: 'aws', capacityType: null });
});

test('AWS with a hop limit of 1 says so, and never goes without a token', async (t) => {
  const { state, error, labels, requests } = await ask(t, FIRMWARE.aws, () => {});
  t.deepEqual([state, labels, requests.map(({ method }) => method)], ['failed', {}, ['PUT']]);
  t.regex(error, /hop limit/);
});

test('GCP', async (t) => {
  t.deepEqual((await ask(t, FIRMWARE.gcp, gcpHandler())).facts, {
    provider: 'gcp',
    instanceType: 'e2-medium',
    zone: 'europe-west4-a',
    region: 'europe-west4',
    capacityType: 'on-demand',
  });
});

test("GKE's proxy hides the machine type, which is then unknown rather than gone", async (t) => {
  const { state, facts, unknown } = await ask(t, FIRMWARE.gcp, gcpHandler({ 'machine-type': 404 }));
  t.deepEqual([state, facts.zone], ['ok', 'europe-west4-a']);
  t.true(unknown.includes('node.kubernetes.io/instance-type'));
});

test('Azure, within its five requests a second', async (t) => {
  const { facts, requests } = await ask(t, FIRMWARE.azure, azureHandler());
  t.deepEqual(facts, {
    provider: 'azure',
    instanceType: 'Standard_D4s_v5',
    zone: 'westeurope-2',
    zoneId: 'westeurope-az3',
    region: 'westeurope',
    capacityType: 'spot',
  });
  t.is(requests.length, 5);
});

test('Azure without zones uses the fault domain; an older service lacks the physical zone', async (t) => {
  t.like((await ask(t, FIRMWARE.azure, azureHandler({ zone: '', priority: '' }))).facts, {
    zone: '1',
    zoneId: null,
  });
  t.like(await ask(t, FIRMWARE.azure, azureHandler({ physicalZone: 400 })), {
    state: 'ok',
    facts: { zone: 'westeurope-2' },
  });
});

test("Azure's priority is empty on a regular machine, and unknown only if it is not given", async (t) => {
  for (const [priority, expected] of [
    ['', 'on-demand'],
    ['Regular', 'on-demand'],
    ['Low', 'spot'],
    ['Other', null],
    [404, null],
  ]) {
    const { facts } = await ask(t, FIRMWARE.azure, azureHandler({ priority }));
    t.is(facts.capacityType, expected, String(priority));
  }
});

test('one value that fails costs only itself, and the source shows it', async (t) => {
  t.like(await ask(t, FIRMWARE.aws, awsHandler({ 'instance-type': 403 })), {
    state: 'failed',
    facts: { region: 'us-west-2', instanceType: null },
  });
});

test('an answer from something else gives no label and is not quoted', async (t) => {
  for (const [files, handler] of [
    [FIRMWARE.gcp, (_, response) => answer(response, 'secret')],
    [FIRMWARE.azure, (_, response) => answer(response, '<html>secret</html>')],
    [FIRMWARE.azure, (_, response) => answer(response, 404)],
  ]) {
    const { state, labels, error } = await ask(t, files, handler);
    t.deepEqual([state, labels], ['failed', {}]);
    t.notRegex(error, /secret/);
  }
});

test('nothing is asked unless the firmware or the flag names a cloud', async (t) => {
  const hyperV = {
    'sys/class/dmi/id/sys_vendor': 'Microsoft Corporation',
    'sys/class/dmi/id/product_name': 'Virtual Machine',
  };
  for (const [files, expected] of [
    [hyperV, 'ok'],
    [{ 'sys/class/dmi': null }, 'ok'],
    [{ 'sys/class/dmi/id/sys_vendor': '' }, 'failed'],
    [{ 'sys/class/dmi': null, 'sys/class/dmi/id': { linkTarget: '/nowhere' } }, 'failed'],
    [{ sys: null }, 'failed'],
  ]) {
    const { state, labels, requests } = await ask(t, files, awsHandler());
    t.deepEqual([state, labels, requests], [expected, {}, []]);
  }
  t.is((await ask(t, { sys: null }, gcpHandler(), { cloud: 'gcp' })).facts.provider, 'gcp');
});

test('the program ignores proxy variables, and --cloud none asks nothing', async (t) => {
  const [metadata, proxy] = [await startAws(t), await startAws(t)];
  const host = createHostTree(t, FIRMWARE.aws);
  t.is(
    (await printJson(t, { host, metadata, args: ['--cloud', 'none'] })).sources.cloud.state,
    'disabled',
  );
  t.is(metadata.requests.length, 0);
  const env = { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NODE_USE_ENV_PROXY: '1' };
  t.is((await printJson(t, { host, metadata, env })).sources.cloud.state, 'ok');
  t.is(proxy.requests.length, 0);
});
