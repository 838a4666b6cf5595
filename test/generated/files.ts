import path from 'node:path';
import prettier from 'prettier';
import { CHART } from '../helpers/chart.js';
import { PROJECT } from '../helpers/paths.js';
import { configJsonSchema, valuesSchema } from './config-schema.js';
import { factReference } from './fact-reference.js';
import { labelReference } from './label-reference.js';
import { kubeletReports, manifest } from './manifest.js';

/** Each committed file that is made from other files. */
export const GENERATED = {
  'docs/labels.md': { make: labelReference },
  'docs/config.schema.json': { make: configJsonSchema },
  'daemonset/chart/values.schema.json': { make: valuesSchema },
  'docs/facts.md': { make: factReference },
  'daemonset/hostcaps.yaml': { make: manifest, needs: [CHART] },
  'systemd/reports.yaml': { make: kubeletReports, needs: [CHART] },
};

export async function generate(name) {
  const filepath = path.join(PROJECT, name);
  const options = { ...(await prettier.resolveConfig(filepath)), filepath };
  return { filepath, text: await prettier.format(await GENERATED[name].make(), options) };
}
