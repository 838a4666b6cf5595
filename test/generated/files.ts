import path from 'node:path';
import prettier from 'prettier';
import { PROJECT } from '../helpers/paths.js';
import { labelReference } from './label-reference.js';

/** Each committed file that is made from other files. */
export const GENERATED = { 'docs/labels.md': labelReference };

export async function generate(name) {
  const filepath = path.join(PROJECT, name);
  const options = { ...(await prettier.resolveConfig(filepath)), filepath };
  return { filepath, text: await prettier.format(await GENERATED[name](), options) };
}
