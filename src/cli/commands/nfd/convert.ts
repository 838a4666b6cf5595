import fs from 'node:fs';
import path from 'node:path';
import { checkConfig } from '../../../config/parse.js';
import { valueAt, type Path } from '../../../config/problem.js';
import { readYaml } from '../../../config/yaml.js';
import { messageOf, UsageError } from '../../../model/errors.js';
import { convertWorker } from '../../../nfd/convert/convert.js';
import { partsOf, type Part } from '../../../nfd/convert/documents.js';
import { Remarks } from '../../../nfd/convert/remarks.js';
import type { Command } from '../../inputs/command.js';
import { MANIFEST_YAML, readManifestText, requireBoundedSize } from '../../inputs/manifest.js';
import { show, warn } from '../../render/output.js';
import { toYaml } from '../../render/yaml.js';

export const convert: Command = async (options, names) => {
  const remarks = new Remarks();
  const files = names.flatMap((name) => reading(name, () => filesAt(name)));
  const config = convertWorker(
    files.flatMap((file) => partsOfFile(file, remarks)),
    remarks,
  );
  await dropUnsound(config, remarks);
  await show(options, config, () => toYaml(config));
  for (const note of remarks.notes) warn(`note: ${note}`);
  for (const loss of remarks.losses) warn(`not carried over: ${loss}`);
  return remarks.losses.length > 0 ? 1 : 0;
};

function reading<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(`${place}: ${messageOf(error)}`);
  }
}

/** As NFD reads custom.d: by name, one level of folders deep, and without hidden files. */
function filesAt(name: string, levels = 2): string[] {
  if (name === '-' || !fs.statSync(name).isDirectory()) return [name];
  const entries = levels > 0 ? fs.readdirSync(name).toSorted() : [];
  return entries
    .filter((entry) => !entry.startsWith('.'))
    .flatMap((entry) => filesAt(path.join(name, entry), levels - 1));
}

function parse(text: string, place: string): unknown[] {
  return reading(place, () => {
    const documents = readYaml(text, MANIFEST_YAML);
    requireBoundedSize(documents);
    return documents;
  });
}

function partsOfFile(file: string, remarks: Remarks): Part[] {
  const place = file === '-' ? '<stdin>' : file;
  return reading(place, () => {
    const text = readManifestText(file);
    // A pipe from a command that failed is empty too.
    if (file === '-' && !text.trim()) throw new Error('it is empty');
    const documents = parse(text, place);
    const parts = documents.flatMap((document) => partsOf(document, place, parse, remarks));
    if (documents.length > 0 && parts.length === 0)
      throw new Error("it holds neither the config of NFD's worker nor its rules");
    return parts;
  });
}

/** Takes out each rule or setting that our config would refuse, and then those that relied on it. */
async function dropUnsound(config: object, remarks: Remarks): Promise<void> {
  for (;;) {
    const problem = (await checkConfig(readYaml(toYaml(config))[0])).problems?.[0];
    if (!problem) return;
    const place: Path = problem.path.slice(0, problem.path[0] === 'rules' ? 2 : undefined);
    const [owner, key] = [valueAt(config, place.slice(0, -1)), place.at(-1)];
    if (key === undefined || valueAt(config, place) === undefined) throw new Error(problem.message);
    remarks.lose('the result would not be sound with this', problem.message);
    if (Array.isArray(owner)) owner.splice(Number(key), 1);
    else Reflect.deleteProperty(owner as object, key);
  }
}
