import { Scheduler } from '../../src/agent/scheduler.js';
import { DEFAULT_CONFIG } from '../../src/config/config.js';
import { toNodeView } from '../../src/kube/node-view.js';
import { CORPUS, unpackHost } from '../helpers/corpus.js';
import { cpuFiles, pciDevice, X86_FLAGS, x86Block } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { programCommand } from '../helpers/program.js';
import { median, timed, timeToExit } from './measure.js';

const LARGEST_CAPTURES = [
  'ppc64-power7-256cpu',
  'amd-epyc7451-96cpu-8numa',
  'intel-sandybridge-ib-nvme-dax',
];
const KINDS = ['0302 10de:2330', '0200 15b3:101d', '0604 8086:352a', '0108 144d:a80a'];

/** At scale 8 it has 1,024 CPUs and 2,000 PCI devices. */
export function generatedHost(scope, scale) {
  // A real server lists about 200 flags.
  const flags = `${X86_FLAGS.V4} ${Array.from({ length: 170 }, (_, n) => `flag_${n}`).join(' ')}`;
  const devices = Array.from({ length: 250 * scale }, (_, n) =>
    pciDevice(`${n.toString(16).padStart(4, '0')}:00:00.0`, KINDS[n % KINDS.length], {
      subsystem_vendor: '0x1028',
      subsystem_device: '0x0001',
    }),
  );
  return createHostTree(
    scope,
    Object.assign(
      cpuFiles({ sockets: scale, cores: 64, threads: 2, block: x86Block({ flags }) }),
      ...devices,
    ),
  );
}

/** The first reading of every source, and a later one, in this process. */
async function probeTimes(host) {
  const [first, later] = [[], []];
  for (let run = 0; run < 7; run++) {
    const config = { ...DEFAULT_CONFIG, disabledProbes: ['cloud'] };
    const settings = { host: { root: host.root }, options: { environment: {} } };
    const scheduler = new Scheduler(settings, config);
    const probe = () =>
      timed(() => {
        scheduler.startDue();
        return scheduler.settled();
      });
    scheduler.observe(toNodeView({}));
    first.push(await probe());
    scheduler.reconfigure(config);
    later.push(await probe());
  }
  return [median(first), median(later)];
}

export async function benchLargeHosts(scope, results) {
  const measure = async (name, host) => {
    const command = await programCommand(scope, { host, args: ['--print'] });
    await results.time(`--print, ${name}`, { runs: 7 }, () => timeToExit(...command));
    const [first, later] = await probeTimes(host);
    results.add('  probe time', first, {
      unit: ' ms',
      detail: `${later.toFixed(1)} ms for each later reading`,
    });
    return first;
  };
  for (const name of CORPUS ? LARGEST_CAPTURES : []) await measure(name, unpackHost(scope, name));
  const small = await measure('128 CPUs and 250 PCI devices', generatedHost(scope, 1));
  const largest = generatedHost(scope, 8);
  const large = await measure('1,024 CPUs and 2,000 PCI devices', largest);
  const rules = Array.from({ length: 200 }, (_, n) => ({
    name: `rule-${n}`,
    when:
      n % 2
        ? `pci.devices.exists(d, d.vendor == "${n % 4 === 1 ? '10de' : 'ffff'}" && d.class.startsWith("03"))`
        : `"avx2" in cpu.flags && kernel.level > ${n}`,
    labels: { [`example.com/rule-${n}`]: 'true' },
  }));
  for (const [name, host, count] of [
    ['1 rule', 'this machine', 1],
    ['200 rules', 'this machine', 200],
    ['200 rules on the largest host', largest, 200],
  ]) {
    const command = await programCommand(scope, {
      host,
      config: { rules: rules.slice(0, count) },
      args: ['--print'],
    });
    await results.time(`--print, ${name}`, { runs: 5 }, () => timeToExit(...command));
  }
  // Half as much again allows for noise; growth with the square would give 8.
  results.add('Growth of probe time, per growth of the host', large / small / 8, { limit: 1.5 });
}
