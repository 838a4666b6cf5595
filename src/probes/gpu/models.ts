// Data-centre GPUs and accelerators by PCI id. Users select on these names and sizes: add, but do not change.
// Ids are from pci.ids, NVIDIA's open-gpu-kernel-modules, libdrm's amdgpu.ids, the Neuron and habanalabs
// drivers, Intel's compute-runtime and tpu-info. shares.ts says when a guest has less than the size here.
import { isListed, type CardIds } from './ids.js';

/** The size is the maker's nominal one for one device, and is left out where the ids do not settle it. */
type Row = [model: string, ids: string, memoryGib?: number];

const MODELS: Readonly<Record<string, Row[]>> = {
  nvidia: [
    ['k80', '102d', 12],
    ['m10', '13bd', 8],
    ['m40', '17fd'],
    ['m60', '13f2', 8],
    ['p4', '1bb3', 8],
    ['p40', '1b38', 24],
    ['p100', '15f7', 12],
    ['p100', '15f8 15f9', 16],
    ['v100', '1db1 1db2 1db3 1db4 1df5', 16],
    ['v100', '1db5 1db6 1db7 1db8', 32],
    ['v100s', '1df6', 32],
    ['t4', '1eb8', 16],
    ['t4g', '1eb4', 16],
    ['a2', '25b6/157e 25b6/1646-1657 25b6/220a', 16],
    ['a10', '2236', 24],
    ['a10g', '2237', 24],
    ['a10m', '2238'],
    ['a16', '25b6/14a9 25b6/159d-160b 25b6/2209', 16],
    ['a30', '20b7', 24],
    ['a40', '2235', 48],
    ['a100', '20b0 20b1 20f1', 40],
    ['a100', '20b3', 64],
    ['a100', '20b2 20b5', 80],
    ['a800', '20bd 20f6', 40],
    ['a800', '20f3 20f5', 80],
    ['l2', '27b6', 24],
    ['l4', '27b8', 24],
    ['l20', '26ba', 48],
    ['l40', '26b5', 48],
    ['l40s', '26b9', 48],
    ['h20', '2329', 96],
    ['h20-3e', '232c', 141],
    ['h100', '2337', 64],
    ['h100', '2330 2331', 80],
    ['h100', '2339', 94],
    ['h100', '2338 233d', 96],
    ['h100-nvl', '2321', 94],
    ['h200', '2335', 141],
    ['h200-nvl', '233b', 141],
    ['h800', '2322 2324', 80],
    ['h800-nvl', '233a', 94],
    ['gh200', '2342', 96],
    ['gh200', '2348', 144],
    ['b200', '2901', 180],
    ['b200', '2909', 168],
    ['gb200', '2941', 186],
    ['b300', '3182', 269],
    ['gb300', '31c2', 278],
    ['gb300', '31c3'],
    ['gb10', '2e12'],
    ['rtx-pro-4500', '2c3a', 32],
    ['rtx-pro-6000', '2bb5', 96],
  ],
  amd: [
    ['mi100', '738c 738e', 32],
    ['mi210', '740f 7410', 64],
    // Each of the two dies is a device. Some MI250X have the MI250's id.
    ['mi250', '740c', 64],
    ['mi250x', '7408', 64],
    ['mi300a', '74a0', 128],
    ['mi300x', '74a1 74a9 74b5 74bd', 192],
    ['mi308x', '74a2 74a8 74b6 74bc'],
    ['mi325x', '74a5 74b9', 256],
    ['mi350p', '75a8 75b8', 144],
    ['mi350x', '75a0 75b0', 288],
    ['mi355x', '75a3 75b3', 288],
    ['v620', '73a1 73ae', 32],
    ['v710', '7460 7461', 28],
  ],
  intel: [
    ['flex-140', '56c1', 6],
    ['flex-170', '56c0', 16],
    ['max-1100', '0bd9 0bda 0bdb', 48],
    ['max-1350', '0bd7 0bd8', 96],
    ['max-1550', '0bd5 0bd6', 128],
  ],
  habana: [
    ['gaudi', '1000 1010', 32],
    ['gaudi2', '1020 1021', 96],
    ['gaudi3', '1060 1063', 128],
  ],
  aws: [
    ['inferentia', '7064 7065 7066 7067', 8],
    ['inferentia2', '7264', 32],
    ['trainium', '7164', 32],
    ['trainium2', '7364', 96],
    ['trainium3', '7564 7565', 144],
  ],
  google: [
    ['tpu-v2', '0027/004e', 16],
    ['tpu-v3', '0027/004f', 32],
    ['tpu-v4', '005e', 32],
    ['tpu-v5e', '0063', 16],
    ['tpu-v5p', '0062', 95],
    ['tpu-v6e', '006f', 32],
    ['tpu7x', '0076', 192],
  ],
};

export interface Description {
  model?: string;
  memoryGib?: number;
}

export function describeByIds(vendor: string, card: CardIds): Description | undefined {
  const row = MODELS[vendor]?.find(([, ids]) => isListed(ids, card));
  return row && { model: row[0], memoryGib: row[2] };
}

/** `name` is VENDOR-MODEL. */
export function isKnownByIds(name: string): boolean {
  return Object.entries(MODELS).some(([vendor, rows]) =>
    rows.some(([model]) => name === `${vendor}-${model}`),
  );
}
