import type { Evidence } from '../host/evidence.js';
import type { HostFiles } from '../host/files.js';
import { messageOf } from '../model/errors.js';
import { ANY_LABEL } from '../model/key-set.js';
import { NFD_DOMAIN } from '../model/keys.js';
import { defineSource, offersOf, type Source } from '../model/source.js';
import { parseFeatureFile, type FeatureFile } from './feature-file.js';
import { UnavailableError, type FactDocs, type Probe, type ProbeInput } from './probe.js';

export const NFD_FEATURES_SOURCE = 'nfd-features';
export const FEATURES_DIRECTORY = '/etc/hostcaps/features.d';
const NFD_DIRECTORY = '/etc/kubernetes/node-feature-discovery/features.d';
const DOMAIN = 'local.hostcaps.dev';
const MAX_FILES = 256;
const MAX_NAMES = 10_000;
const MAX_FILE_BYTES = 64 * 1024;
const MAX_FOLDER_BYTES = 2 * 1024 * 1024;
const MAX_ENTRIES = 5000;

/** The contents of a file that cannot be read are unknown. */
interface FileFacts {
  name: string;
  error?: string;
  labels: FeatureFile['labels'] | null;
  expired: FeatureFile['expired'] | null;
  /** A snapshot from 0.1.0 lacks it. */
  unlabelled?: FeatureFile['unlabelled'] | null;
  problems: FeatureFile['problems'] | null;
}

export interface FeatureFacts {
  /** Unknown while any file is unreadable. */
  values: Record<string, string> | null;
  files: FileFacts[];
}

const FEATURE_FACTS: FactDocs<FeatureFacts> = {
  values: [
    'map',
    'Every feature, by its key as the file writes it. If two files have a key, the later one wins',
  ],
  files: [
    'list',
    'Each file in the folder',
    {
      name: ['string', "The file's name"],
      error: ['string', 'Why the file cannot be read, if it cannot'],
      labels: ['map', 'The labels that the file gives'],
      expired: ['list', "The file's labels that have expired"],
      unlabelled: ['list', 'The keys that `+no-label` keeps from becoming labels'],
      problems: [
        'list',
        "The file's lines that are not valid",
        {
          key: ['string', 'The key'],
          line: ['int', 'The line number'],
          message: ['string', 'What is wrong'],
        },
      ],
    },
  ],
};

export const features: Probe<FeatureFacts> = {
  name: 'features',
  doc: `Your own labels, from the [feature files](feature-files.md) in \`${FEATURES_DIRECTORY}\`.`,
  facts: FEATURE_FACTS,
  readsAnyPath: true,
  labels: [
    {
      key: `${DOMAIN}/NAME`,
      example: 'true',
      doc: 'The value from a line whose key has no domain',
      fact: 'files',
      members: () => [],
    },
  ],
  files: (facts, evidence) => fileSources('features', facts, evidence),
  read(input) {
    const { host, options } = input;
    const named = options.featuresDir;
    return readFeatureFiles(
      input,
      named ? host.filesHolding(named) : host.files,
      named ?? FEATURES_DIRECTORY,
      DOMAIN,
      Boolean(named),
    );
  },
};

export const nfdFeatures: Probe<FeatureFacts> = {
  name: NFD_FEATURES_SOURCE,
  doc: `The feature files of Node Feature Discovery (NFD) in \`${NFD_DIRECTORY}\`. Rules read them as \`nfdFeatures\`. The agent publishes their labels only in [NFD mode](nfd.md).`,
  facts: FEATURE_FACTS,
  readsAnyPath: true,
  labels: [],
  files: (facts, evidence) => fileSources(NFD_FEATURES_SOURCE, facts, evidence),
  read: (input) => readFeatureFiles(input, input.host.files, NFD_DIRECTORY, NFD_DOMAIN, false),
};

function readFeatureFiles(
  { host, readAgain }: ProbeInput,
  folder: HostFiles,
  directory: string,
  domain: string,
  mustExist: boolean,
): FeatureFacts {
  readAgain({ onChangeIn: folder.locateForWatch(directory) });
  const listed = folder.list(directory);
  if (!listed && mustExist) throw new UnavailableError(`${directory} does not exist`);
  if (!listed && !host.canSee(directory))
    throw new UnavailableError(`${directory} is in a part of the host that is not mounted`);
  // Editors and atomic writers leave these around.
  const names = (listed ?? []).filter((name) => !name.startsWith('.') && !name.endsWith('~'));
  if (names.length > MAX_NAMES) throw new Error(`${directory} has more than ${MAX_NAMES} names`);

  const values: [string, string][] = [];
  let [fileCount, entryCount, bytes] = [0, 0, 0];
  const files = names.flatMap((name): FileFacts | [] => {
    const file = `${directory}/${name}`;
    // The first file past the limit fails for all the rest, which holds their labels too.
    if (fileCount > MAX_FILES) return [];
    try {
      fileCount++;
      if (folder.stat(file)?.isDirectory) {
        fileCount--;
        return [];
      }
      if (fileCount > MAX_FILES)
        throw new Error(
          `${file} and later files are not read: there are more than ${MAX_FILES} files`,
        );
      const text = folder.read(file, MAX_FILE_BYTES);
      // Such a name is listed with replacement characters, and then cannot be found.
      if (text === undefined && name.includes('\ufffd'))
        throw new Error(`the name of ${file} is not UTF-8`);
      if (text === undefined) return [];
      // A writer that was stopped, or a full disk, leaves this.
      if (text.trim() === '') throw new Error(`${file} is empty; for no features, write a comment`);
      if (text.includes('\0')) throw new Error(`${file} is not UTF-8 text`);
      if ((bytes += Buffer.byteLength(text)) > MAX_FOLDER_BYTES)
        throw new Error(`${file} takes the feature files past 2 MiB`);
      const { evidence } = folder;
      const [{ features: found, ...rest }, nextExpiry] = parseFeatureFile(
        text,
        domain,
        Date.now(),
        evidence && ((key, line) => evidence.note(file, `${file}: ${line}`, subjectOf(name, key))),
      );
      const { labels, unlabelled, expired } = rest;
      const count =
        entryCount +
        Math.max(
          Object.keys(labels).length + unlabelled.length + expired.length,
          Object.keys(found).length,
        );
      if (count > MAX_ENTRIES)
        throw new Error(`${file} takes the feature files past ${MAX_ENTRIES} entries`);
      entryCount = count;
      readAgain({ at: nextExpiry });
      values.push(...Object.entries(found));
      return { name, ...rest };
    } catch (error) {
      return {
        name,
        error: messageOf(error),
        labels: null,
        expired: null,
        unlabelled: null,
        problems: null,
      };
    }
  });
  return { values: files.some(({ error }) => error) ? null : Object.fromEntries(values), files };
}

function subjectOf(file: string, key: string): string {
  return `${key} in ${file}`;
}

function fileSources(parent: string, { files }: FeatureFacts, evidence?: Evidence): Source[] {
  return files.map(({ name: file, error, labels, expired, unlabelled, problems }) => {
    const name = `${parent}:${file}`;
    return defineSource({
      name,
      kind: 'file',
      parent,
      keys: ANY_LABEL,
      state: error ? 'failed' : 'ok',
      error,
      offers: offersOf('label', Object.entries(labels ?? {})),
      expired: expired ?? [],
      withheld: (problems ?? []).map(({ key, line, message }) => ({
        key,
        source: name,
        reason: 'invalid',
        message: `${file}, line ${line}: ${message}`,
      })),
      accountOf(key) {
        const lines = evidence?.linesAbout(subjectOf(file, key)) ?? [];
        const isFactOnly =
          unlabelled?.includes(key) && 'the file gives it to rules only, and not as a label';
        const whyNot = expired?.includes(key) ? 'its expiry time has passed' : isFactOnly;
        return { whyNot: whyNot || undefined, evidence: lines };
      },
    });
  });
}
