// Checks a config as the agent would load it, and finds the keys that it would skip.
import { EMPTY_CONFIG, type Config } from '../../../config/config.js';
import { MAX_CONFIG_BYTES } from '../../../config/file.js';
import { checkConfig, SEVERAL_DOCUMENTS } from '../../../config/parse.js';
import { problemAt, valueAt, type Path } from '../../../config/problem.js';
import { placedRules } from '../../../config/rule-problems.js';
import { readWithLines } from '../../../config/yaml-lines.js';
import { splitId } from '../../../model/entries.js';
import type { Offer } from '../../../model/source.js';
import { nodeClassLabel } from '../../../plan/node-class.js';
import { generalObjection } from '../../../plan/objections.js';
import { findingOf, locate, type Finding, type Remark } from './finding.js';
import { remarksOnRequirements } from './requirements.js';

/** Valid for every kind of entry, so that only the key of a computed one is judged. */
const ANY_VALUE = '1';

export async function checkConfigText(text: string): Promise<Finding[]> {
  try {
    const document = readConfig(text);
    return locate(document, await remarksOn(document.value));
  } catch (error) {
    return [findingOf(error)];
  }
}

/** Throws where the agent would not get as far as the keys. */
export function readConfig(text: string) {
  if (Buffer.byteLength(text) > MAX_CONFIG_BYTES)
    throw new Error(`the config is larger than ${MAX_CONFIG_BYTES / 1024} KiB`);
  const [document, another] = readWithLines(text);
  if (!document) throw new Error(EMPTY_CONFIG);
  if (another) throw new Error(SEVERAL_DOCUMENTS);
  return document;
}

export async function remarksOn(document: unknown): Promise<Remark[]> {
  const { settings, problems } = await checkConfig(document);
  if (!settings) return problems.map((problem) => ({ ...problem, severity: 'error' }));
  return [...remarksOnKeys(settings, document), ...remarksOnRequirements(settings)];
}

function remarksOnKeys(settings: Partial<Config>, document: unknown): Remark[] {
  return [...offersIn(settings, document)].flatMap(([path, offer]) => {
    const [reason, cause] = generalObjection(offer, settings.allowRestricted ?? []) ?? [];
    if (!reason) return [];
    const subject = path.at(-1) === offer.key ? '' : `${offer.key} `;
    const problem = problemAt(path, `${subject}would be skipped as ${reason}: ${cause}`);
    return { ...problem, severity: 'warning' };
  });
}

/** Each entry whose key the config spells out. */
function* offersIn(
  { labels, nodeClass, rules = [], pools = [] }: Partial<Config>,
  document: unknown,
): Generator<[Path, Offer]> {
  for (const [key, value] of labels ?? []) yield [['labels', key], { kind: 'label', key, value }];
  for (const [index, pool] of pools.entries())
    for (const [key, value] of pool.labels)
      yield [['pools', index, 'labels', key], { kind: 'label', key, value }];
  if (nodeClass) {
    const [key, value] = nodeClassLabel(nodeClass);
    yield [['nodeClass'], { kind: 'label', key, value }];
  }
  for (const [index, { path }] of placedRules(document, []).entries()) {
    for (const [id, value = ANY_VALUE] of rules[index]?.keys.named ?? []) {
      const { kind, key } = splitId(id);
      const field = [...path, `${kind}s`];
      const isFixed = valueAt(document, [...field, key]) !== undefined;
      const otherwise = kind === 'label' ? [...path, 'labelsFrom'] : field;
      yield [isFixed ? [...field, key] : otherwise, { kind, key, value }];
    }
  }
}
