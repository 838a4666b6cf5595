import fs from 'node:fs';
import path from 'node:path';
import { configSchema } from '../../src/config/schema.js';
import { PROJECT } from '../helpers/paths.js';

export function configJsonSchema() {
  return JSON.stringify({
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'hostcaps config',
    ...configSchema.json,
  });
}

/** Only `config` is generated. It admits no number as a label, since Helm would alter 1.10. */
export function valuesSchema() {
  const schema = JSON.parse(
    fs.readFileSync(path.join(PROJECT, 'daemonset/chart/values.schema.json'), 'utf8'),
  );
  schema.properties.config = JSON.parse(
    JSON.stringify(configSchema.json).replaceAll('"number",', ''),
  );
  return JSON.stringify(schema);
}
