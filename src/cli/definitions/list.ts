import type { Definition } from './definition.js';
import { doctor } from './doctor.js';
import { explain } from './explain.js';
import { exportLabels } from './export.js';
import { nfd } from './nfd.js';
import { prune } from './prune.js';
import { runtimeclass } from './runtimeclass.js';
import { status } from './status.js';
import { validate } from './validate.js';
import { why } from './why.js';

/** In the order of `--help`. */
export const DEFINITIONS: readonly Definition[] = [
  status,
  why,
  ...runtimeclass,
  exportLabels,
  ...nfd,
  prune,
  explain,
  doctor,
  validate,
];
