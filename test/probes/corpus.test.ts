import path from 'node:path';
import ava from 'ava';
import { cpu } from '../../src/probes/cpu/cpu.js';
import { os } from '../../src/probes/os.js';
import { runtime } from '../../src/probes/runtime/runtime.js';
import { CORPUS, corpusFile, expected, unpackHost } from '../helpers/corpus.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';

const test = CORPUS ? ava : ava.skip;

test('whole hosts', async (t) => {
  for (const [name, { architecture, upstream, lscpu, x86_64_level: level, pci }] of expected(
    'hosts',
  )) {
    const { facts, sources } = await printJson(t, { host: unpackHost(t, name) });
    const truth = {
      ...lscpu,
      ...Object.fromEntries(Object.entries(upstream ?? {}).filter(([, value]) => value !== null)),
    };
    const agrees = (actual, wanted, what) =>
      wanted === null || t.is(actual, wanted, `${name}: ${what}`);
    agrees(facts.arch.machine, architecture.value, 'architecture');
    agrees(facts.cpu.threads, truth.online_cpus, 'threads');
    agrees(facts.cpu.sockets, truth.sockets, 'sockets');
    agrees(
      facts.cpu.cores,
      truth.cores ?? (truth.sockets && truth.sockets * truth.cores_per_socket),
      'cores',
    );
    agrees(facts.cpu.smt, truth.threads_per_core > 1, 'SMT');
    agrees(facts.cpu.hybrid, name.includes('hybrid'), 'hybrid');
    agrees(facts.cpu.x86Level, level?.value, 'level');
    agrees(facts.numa.nodes, truth.numa_nodes, 'NUMA nodes');
    if (truth.vendor)
      t.true(
        facts.cpu.vendorId === truth.vendor || facts.cpu.vendor === truth.vendor.toLowerCase(),
        name,
      );
    if (level || truth.model_name.startsWith('POWER'))
      agrees(facts.cpu.modelName, truth.model_name, 'model');
    if (truth.hypervisor) t.not(facts.cpu.hypervisor, 'none', name);

    const { unreadable, ...wanted } = pci?.class_vendor_counts ?? {};
    agrees(sources.pci.state, unreadable ? 'failed' : 'ok', 'PCI');
    const counts = {};
    for (const device of facts.pci?.devices.filter((each) =>
      /^(02|03|12|0108|0b40|0c06)/.test(each.class),
    ) ?? []) {
      counts[`${device.class}_${device.vendor}`] =
        (counts[`${device.class}_${device.vendor}`] ?? 0) + 1;
    }
    t.deepEqual(counts, wanted, name);
  }
});

test('cpuinfo files', async (t) => {
  for (const [name, { microarchitecture, architecture, x86_64_level: level }] of expected(
    'cpuinfo',
  )) {
    const files = {
      'proc/cpuinfo': corpusFile('cpuinfo', name),
      'proc/sys/kernel/arch': architecture.split(' ')[0],
    };
    t.like(
      (await read(cpu, createHostTree(t, files))).facts,
      { microarchitecture, x86Level: level || undefined },
      name,
    );
  }
});

test('os-release files', async (t) => {
  for (const [name, { ID, VERSION_ID }] of expected('os-release')) {
    const { facts } = await read(
      os,
      createHostTree(t, {
        'etc/os-release': corpusFile('os-release', name),
      }),
    );
    t.like(facts, { id: ID.trim(), version: VERSION_ID?.trim() }, name);
  }
});

test('runtime configs', async (t) => {
  for (const [name, { declared, dump, runtime: runtimeName }] of expected('runtime-config')) {
    const { state, facts } = await read(runtime, {
      root: path.join(CORPUS, 'runtime-config', name),
    });
    if (declared.cri_disabled) {
      t.is(state, 'unavailable', name);
      continue;
    }
    const { handlers, default_runtime: defaultHandler } = dump ?? declared;
    // What the files declare leaves out containerd 2's built-in handler.
    const builtIn = runtimeName === 'containerd' && !dump ? { runc: null } : {};
    t.like(facts, { name: runtimeName, defaultHandler: defaultHandler ?? 'runc' }, name);
    t.deepEqual(facts.handlers, Object.keys({ ...handlers, ...builtIn }).toSorted(), name);
  }
});
