// The GPU of a system on a chip, which the device tree puts on the platform bus.
import type { HostFiles } from '../../host/files.js';
import type { ProbeInput } from '../probe.js';
import { listInSys } from '../sysfs.js';

export const PLATFORM_DEVICES = '/sys/bus/platform/devices';
// A device from the tree is named for its address, as in 17000000.gpu.
const CANDIDATE = /^[\da-f]+\.|(^|:)gpu/;

// Each matches an entry of `compatible`, and its group is the model.
const CHIPS = Object.entries({
  nvidia: /^nvidia,(?:tegra\d+-)?(g[a-z]\d\d[ab])(?:-vgpu)?$/,
  arm: /^arm,(mali-(?:t?\d+|bifrost|valhall|midgard|utgard))(?:-csf|-jm)?$/,
  broadcom: /^brcm,\w+-(v3d)$/,
  qualcomm: /^qcom,(adreno)$/,
});

export function findPlatformGpus(files: HostFiles, remember: ProbeInput['remember']) {
  return listInSys(files, PLATFORM_DEVICES)
    .filter((address) => CANDIDATE.test(address))
    .flatMap((address) => {
      const path = `${PLATFORM_DEVICES}/${address}`;
      const chip = remember(`${address} ${files.inode(path)}`, () => identify(files, path));
      return chip ? [{ ...chip, address }] : [];
    });
}

function identify(files: HostFiles, path: string) {
  const entries = readCompatible(files, path);
  for (const [vendor, pattern] of CHIPS) {
    const model = entries.map((entry) => pattern.exec(entry)?.[1]).find(Boolean);
    if (model) return { vendor, model };
  }
  return undefined;
}

function readCompatible(files: HostFiles, path: string): string[] {
  // `of_node` leads into /sys/firmware, which a container may hide.
  const announced = files.read(`${path}/uevent`)?.match(/(?<=^OF_COMPATIBLE_\d+=)\S+/gm);
  if (announced) return announced;
  if (!files.exists(`${path}/of_node`)) return [];
  return files.read(`${path}/of_node/compatible`)?.match(/[^\0\s]+/g) ?? [];
}
