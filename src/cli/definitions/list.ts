import type { Definition } from './definition.js';
import { diff } from './diff.js';
import { doctor } from './doctor.js';
import { drift } from './drift.js';
import { explain } from './explain.js';
import { exportLabels } from './export.js';
import { history } from './history.js';
import { nfd } from './nfd.js';
import { plan } from './plan.js';
import { prune } from './prune.js';
import { query } from './query.js';
import { runtimeclass } from './runtimeclass.js';
import { status } from './status.js';
import { validate } from './validate.js';
import { why } from './why.js';

/** In the order of `--help`. */
export const DEFINITIONS: readonly Definition[] = [
  status,
  why,
  query,
  drift,
  diff,
  history,
  plan,
  ...runtimeclass,
  exportLabels,
  ...nfd,
  prune,
  explain,
  doctor,
  validate,
];
