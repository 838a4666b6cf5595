// The hosts on which each recipe is tried. They hold nothing outside the chart's default mounts.
import { blockDevice, boundTo, PCI_HEADERS, pciDevice } from '../../helpers/hardware.js';

export interface Trial {
  files?: object;
  /** What the kubelet registers the Node with. */
  labels?: Record<string, string>;
  taints?: object[];
  /** The Node's entries afterwards. Left out where they are the ones on the page. */
  gives?: string[];
  /** Whether the page's workload could run there. */
  fits: boolean;
}

const [H100, A100, L4, GEFORCE] = [
  '0302 10de:2330',
  '0302 10de:20b2',
  '0302 10de:27b8',
  '0300 10de:2684',
];
const ASPEED = pciDevice('0000:03:00.0', '0300 1a03:2000');
const MATROX = pciDevice('0000:03:00.0', '0300 102b:0536');
const INTEL_GRAPHICS = pciDevice('0000:00:02.0', '0300 8086:4680');
const NVSWITCH = pciDevice('0000:05:00.0', '0680 10de:22a3');

export const slot = (number) => `0000:1${number}:00.0`;
export const inSlot = (number, file) => `sys/devices/pci0000:00/${slot(number)}/${file}`;

/** A server with a management display and these cards, each as its ids or as `[ids, files]`. */
export const server = (...cards) =>
  Object.assign(
    { ...ASPEED },
    ...cards.map((card, number) => {
      const [ids, files] = [card].flat();
      return pciDevice(slot(number), ids, { config: PCI_HEADERS.answering, ...files });
    }),
  );
export const TWO_GPUS = server(H100, H100);
export const STARTUP_TAINT = { key: 'hostcaps.dev/not-ready', effect: 'NoSchedule' };
export const EXPECTS_TWO = { 'example.com/expected-gpus': '2' };

const matching = (files, more?): Trial => ({ files, fits: true, ...more });
const notMatching = (files, more?): Trial => ({ files, gives: [], fits: false, ...more });
const each = (texts: string[], trial: (text: string) => Trial) =>
  Object.fromEntries(texts.map((text) => [JSON.stringify(text), trial(text)]));

const kernel = (release) => ({ 'proc/sys/kernel/osrelease': `${release}\n` });
const tuned = (maps, cmdline) => ({
  'proc/sys/vm/max_map_count': maps && `${maps}\n`,
  'proc/cmdline': `${cmdline}\n`,
});
const tagged = (tag) => ({ 'sys/class/dmi/id/chassis_asset_tag': `${tag}\n` });
const disks = (...models) =>
  Object.assign(
    { ...INTEL_GRAPHICS },
    ...models.map((model, number) =>
      blockDevice(`nvme${number}n1`, `pci0000:00/${slot(number)}/nvme/nvme${number}`, {
        'device/model': `${model}\n`,
        'device/transport': 'pcie\n',
      }),
    ),
  );
const [SSD, EBS] = ['SAMSUNG MZQL23T8HCLS-00A07', 'Amazon Elastic Block Store'];
const inPool = (name) => ({ labels: { 'example.com/pool': name } });
const registered = { taints: [STARTUP_TAINT] };
const waiting = {
  ...registered,
  gives: ['condition HostCapabilitiesReady=False', 'taint hostcaps.dev/not-ready:NoSchedule'],
};
const whole = { gives: ['condition GpuLost=False'], fits: true };
const driven = (driver) => [H100, boundTo(driver)];
const OFF_THE_BUS = [H100, { config: PCI_HEADERS.offTheBus }];

/** By the recipe's heading. */
export const TRIALS: Record<string, Record<string, Trial>> = {
  'Taint GPU nodes': {
    'GPUs with no driver': matching(TWO_GPUS),
    'a desktop card': matching({ ...server(GEFORCE), ...INTEL_GRAPHICS }),
    'an ASPEED display': notMatching(ASPEED),
    'a Matrox display and an NVSwitch': notMatching({ ...MATROX, ...NVSWITCH }),
    'graphics in the processor': notMatching(INTEL_GRAPHICS),
    'no PCI bus': notMatching({}),
  },
  'Label by GPU model': {
    'H100s beside graphics in the processor': matching({ ...TWO_GPUS, ...INTEL_GRAPHICS }),
    'a model in no class': notMatching(server(L4), { gives: ['label example.com/gpu-model=l4'] }),
    'two models': notMatching(server(H100, A100)),
    'an unlisted card with no driver': notMatching(server(GEFORCE)),
    'an unlisted card with its driver': notMatching(
      {
        ...server([GEFORCE, boundTo('nvidia')]),
        [`proc/driver/nvidia/gpus/${slot(0)}/information`]: 'Model: \t NVIDIA GeForce RTX 4090\n',
      },
      { gives: ['label example.com/gpu-model=geforce-rtx-4090'] },
    ),
    'no GPU': notMatching(ASPEED),
  },
  'Require a minimum kernel patch level': {
    ...each(
      [
        '5.15.0-100-generic',
        '5.15.0-1056-aws',
        '5.14.0-503.14.1.el9_5.x86_64',
        '5.14.0-503.40.1.el9_5.aarch64',
        '6.1.0-31-cloud-amd64',
        '6.12.43+deb13-amd64',
      ],
      (release) => matching(kernel(release)),
    ),
    ...each(
      [
        '5.15.0-91-generic',
        '5.15.0-1051-aws',
        '5.14.0-503.11.1.el9_5.x86_64',
        '6.1.0-9-amd64',
        '6.12.38+deb13-amd64',
        '6.8.0-31-generic',
        '5.15.0-1040-azure',
      ],
      (release) => notMatching(kernel(release)),
    ),
  },
  'Check a sysctl or a boot flag': {
    'both settings': matching(tuned(1_048_576, 'ro iommu=pt')),
    'the defaults': notMatching(tuned(65_530, 'quiet')),
    'no such sysctl, and flags that look alike': notMatching(
      tuned(null, 'amd_iommu=pt -- iommu=pt'),
    ),
    'a flag that a later one overrides': matching(tuned(262_144, 'iommu=pt iommu=nopt'), {
      gives: ['label example.com/many-memory-maps=true'],
    }),
  },
  // Every host fits, because `why` does not judge topology spread.
  'Read the rack position from the asset tag': {
    ...each(['FRA1-R12-U07', 'fra1-r12-u7   '], (tag) => matching(tagged(tag))),
    // The last is what every Azure guest has.
    ...each(
      [
        ' ',
        'No Asset Tag',
        'Asset-1234567890',
        'Default string',
        '7783-7084-3265-9085-8269-3286-77',
      ],
      (tag) => notMatching(tagged(tag), { fits: true }),
    ),
    'no DMI table': notMatching({ 'sys/class/dmi': null }, { fits: true }),
  },
  'Give a pool its own settings': {
    'in the pool': matching(disks(SSD, SSD), inPool('storage')),
    'in the pool, with a volume for a second disk': notMatching(disks(SSD, EBS), {
      ...inPool('storage'),
      gives: ['condition HostCapabilitiesReady=False', 'label example.com/tier=storage'],
    }),
    'in another pool': notMatching(disks(SSD, SSD), inPool('web')),
    'in no pool': notMatching(disks(SSD, SSD)),
  },
  'Hold a node until its driver is loaded': {
    'every GPU bound': matching(server(driven('nvidia'), driven('vfio-pci')), registered),
    'no GPU': matching(ASPEED, registered),
    'one GPU not bound': notMatching(server(driven('nvidia'), H100), waiting),
    nouveau: notMatching(server(driven('nouveau')), waiting),
  },
  'Flag a lost GPU': {
    'a card that is not listed': matching(server(H100), { labels: EXPECTS_TWO }),
    'only the management display is left': matching(ASPEED, { labels: EXPECTS_TWO }),
    'a card that does not answer, and no count': matching(server(H100, OFF_THE_BUS)),
    'every card': { files: TWO_GPUS, labels: EXPECTS_TWO, ...whole },
    'no GPU': { files: ASPEED, ...whole },
  },
};
