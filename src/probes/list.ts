import { arch } from './arch.js';
import { cloud } from './cloud/cloud.js';
import { kernel } from './kernel.js';
import { memory } from './memory.js';
import { os } from './os.js';
import type { Probe } from './probe.js';
import { runtime } from './runtime/runtime.js';
import { userns } from './userns.js';

export const PROBES: readonly Probe[] = [arch, os, kernel, userns, cloud, runtime, memory];
