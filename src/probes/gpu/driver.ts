// What a GPU's driver says in plain files.
import type { HostFiles } from '../../host/files.js';
import { readLinkName, readOptionalInteger, unlessInvalid } from '../sysfs.js';
import type { Description } from './models.js';

/** These hold a device for a virtual machine or a program, and know nothing of it. */
export const PASSTHROUGH = /vfio|^pci-stub$|^pciback$/;
const NVIDIA_GPUS = '/proc/driver/nvidia/gpus';
// With the longest vendor before it, this still fits a label's name.
const MAX_MODEL_LENGTH = 48;
const BRAND = /^(nvidia|amd|tesla|instinct)$/;
const NO_MODEL = /^(unknown|graphics-device)?$/;
// A vGPU's name ends with its GiB and its series, as in "NVIDIA A10-4Q" or "GRID A100D-1-10CME".
// Those for games have no series, so only their ids tell them from a name such as "PG506-232".
const VIRTUAL_PROFILE = /-(\d+)([AQ]|B4?|C(?:ME)?)?$/;

/** `path` is the device's folder in /sys. */
export function readDriver(files: HostFiles, path: string) {
  const driver = readLinkName(files, `${path}/driver`);
  const hasVersion = driver !== undefined && !PASSTHROUGH.test(driver);
  return { driver, driverVersion: hasVersion ? readVersion(files, path, driver) : undefined };
}

function readVersion(files: HostFiles, path: string, driver: string): string | undefined {
  const linked = files.exists(`${path}/driver`) && readLinkName(files, `${path}/driver/module`);
  const version = files.readValue(`/sys/module/${linked || driver.replaceAll('-', '_')}/version`);
  if (version || driver !== 'nvidia') return version || undefined;
  return /^NVRM version:.*? (\d+\.\d+(?:\.\d+)?)\s/m.exec(
    files.read('/proc/driver/nvidia/version') ?? '',
  )?.[1];
}

export interface DriverReport extends Description {
  isShare?: boolean;
}

type Reporter = (
  files: HostFiles,
  path: string,
  card: { address: string; isShare: boolean; mayBeShare: boolean },
) => DriverReport | undefined;

/** By vendor. Each gives undefined while its driver is not bound. */
export const REPORTERS: Readonly<Record<string, Reporter>> = {
  nvidia(files, _, { address, isShare, mayBeShare }) {
    if (!files.exists(NVIDIA_GPUS)) return undefined;
    const text = files.read(`${NVIDIA_GPUS}/${address}/information`);
    const name = /^Model:(.*)/m.exec(text ?? '')?.[1]?.trim() ?? '';
    const model = toModel(name);
    if (!model) return undefined;
    const [, gib, series] = VIRTUAL_PROFILE.exec(name) ?? [];
    if (!isShare && !series && !(mayBeShare && gib)) return { model };
    return { model, memoryGib: Number(gib) || undefined, isShare: true };
  },
  amd(files, path) {
    const bytes = readOptionalInteger(files, `${path}/mem_info_vram_total`);
    const model = toModel(unlessInvalid(() => files.readValue(`${path}/product_name`)) ?? '');
    if (bytes === undefined && !model) return undefined;
    return {
      model,
      memoryGib: bytes && bytes >= 2 ** 30 ? Math.round(bytes / 2 ** 30) : undefined,
    };
  },
};

/** "NVIDIA GeForce RTX 4090" becomes geforce-rtx-4090. */
export function toModel(name: string): string | undefined {
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const model = words
    .filter((word) => !BRAND.test(word))
    .join('-')
    .slice(0, MAX_MODEL_LENGTH)
    .replace(/-$/, '');
  return NO_MODEL.test(model) ? undefined : model;
}
