import { arch } from './arch.js';
import { cloud } from './cloud/cloud.js';
import { cpu } from './cpu/cpu.js';
import { features, nfdFeatures } from './features.js';
import { gpu } from './gpu/gpu.js';
import { hardware } from './hardware/hardware.js';
import { inventory } from './inventory.js';
import { kconfig } from './kconfig.js';
import { kernel } from './kernel.js';
import { memory } from './memory.js';
import { modules } from './modules.js';
import { network } from './network/network.js';
import { numa } from './numa.js';
import { os } from './os.js';
import { paths } from './paths.js';
import { pci } from './pci.js';
import { platform } from './platform.js';
import type { Probe } from './probe.js';
import { runtime } from './runtime/runtime.js';
import { security } from './security.js';
import { services } from './services.js';
import { storage } from './storage/storage.js';
import { sysctl } from './sysctl.js';
import { system } from './system.js';
import { usb } from './usb.js';
import { userns } from './userns.js';

export const PROBES: readonly Probe[] = [
  arch,
  os,
  kernel,
  userns,
  cloud,
  runtime,
  cpu,
  memory,
  numa,
  pci,
  gpu,
  usb,
  network,
  storage,
  platform,
  security,
  system,
  kconfig,
  modules,
  sysctl,
  paths,
  services,
  inventory,
  hardware,
  features,
  nfdFeatures,
];
