// The commands that ask about a fleet, against `kubectl get nodes` on the same fleet.
import fs from 'node:fs';
import { temporaryFile } from '../helpers/paths.js';
import { programCommand } from '../helpers/program.js';
import { ensureTools, howToGet, KUBECTL } from '../helpers/tools.js';
import { FULL_SIZE, largeFleet, nodeName, SIZES } from './large-fleet.js';
import { median, timeToExit } from './measure.js';

const RUNS = 3;
const MAX_MIB = 300;
/** How much the time for each Node may rise from the smallest fleet to the largest. */
const MAX_GROWTH = 1.25;

const NEW_CONFIG = {
  report: true,
  probes: { disable: ['usb'] },
  rules: [
    { name: 'gpus', when: 'gpu.devices.size() == 8', labels: { 'example.com/gpus': 'all' } },
    { name: 'rdma', when: '"ib_uverbs" in modules.loaded', labels: { 'example.com/rdma': 'true' } },
    {
      name: 'old',
      when: 'kernel.level < 6010 && pci.devices.exists(d, d.vendor == "15b3")',
      taints: [{ key: 'example.com/old-kernel', effect: 'PreferNoSchedule' }],
    },
  ],
};

function questions(scope): any[] {
  const config = temporaryFile(scope, JSON.stringify(NEW_CONFIG), 'new.yaml');
  return [
    { args: ['status'], limit: 1.5, mib: 200 },
    { args: ['query', 'kernel.level < 6010 || pci.devices.exists(d, d.vendor == "10de")'] },
    { args: ['drift', '--by', 'pool'], code: 1 },
    { args: ['diff', nodeName(0), nodeName(3)], code: 1 },
    { args: ['history', nodeName(0)] },
    { args: ['why', 'deploy/app-0'] },
    { args: ['plan', '-f', config], limit: 4 },
  ];
}

export async function benchQuestions(scope, results, cluster) {
  const tools = ensureTools(KUBECTL);
  if (!tools) throw new Error(howToGet(KUBECTL));
  const asAdmin = ['--kubeconfig', cluster.adminKubeconfig];
  const peakFile = temporaryFile(scope, '');
  const reporter = temporaryFile(
    scope,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
    'peak.cjs',
  );

  async function measure({ args, code }) {
    const command = await programCommand(scope, {
      host: 'this machine',
      args: [...args, ...asAdmin],
      env: { NODE_OPTIONS: `--require ${reporter}` },
    });
    const [ours, theirs, peaks] = [[], [], []];
    for (let run = 0; run < RUNS; run++) {
      theirs.push(await timeToExit(tools.kubectl, [...asAdmin, 'get', 'nodes'], command[2]));
      ours.push(await timeToExit(...command, code));
      peaks.push(Number(fs.readFileSync(peakFile, 'utf8')) / 1024);
    }
    return { ours: median(ours), theirs: median(theirs), peak: Math.max(...peaks) };
  }

  const growTo = await largeFleet(scope, cluster);
  const first = new Map();
  for (const size of SIZES) {
    await growTo(size);
    const atFullSize = (limit) => (size >= FULL_SIZE ? limit : Infinity);
    for (const { limit = 2, mib = MAX_MIB, ...question } of questions(scope)) {
      const [name] = question.args;
      const { ours, theirs, peak } = await measure(question);
      results.add(`${name} against kubectl get nodes, ${size} nodes`, ours / theirs, {
        limit: atFullSize(limit),
        unit: 'x',
        detail: `${ours.toFixed(0)} ms; kubectl ${theirs.toFixed(0)} ms`,
      });
      results.add(`${name}: peak memory, ${size} nodes`, peak, { limit: mib, unit: ' MiB' });
      if (size === SIZES[0]) first.set(name, ours);
      else
        results.add(`${name}: growth from ${SIZES[0]} to ${size} nodes`, ours / first.get(name), {
          limit: (MAX_GROWTH * size) / SIZES[0],
          unit: 'x',
        });
    }
  }
}
