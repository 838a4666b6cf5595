import type { Evidence } from '../../host/evidence.js';
import { HANDLER_PREFIX } from '../../model/keys.js';
import { ProbeError, UnavailableError, type Probe } from '../probe.js';
import { chooseHandlerList, isContainerd1, withhold, type Withheld } from './handlers.js';
import { gatherInputs } from './inputs.js';
import { allowsPodUserNamespaces } from './pod-user-namespaces.js';

const MAX_HANDLERS = 256;

interface RuntimeFacts {
  name: string | null;
  version: string | null;
  defaultHandler: string | null;
  snapshotter: string | null | undefined;
  handlers: string[];
  withheld: Withheld[];
  notLoaded: string[];
  /** Left out when there are none. */
  unverified?: string[];
  podUserNamespaces: boolean | null;
  via?: 'node' | 'cri' | 'files';
}

export const runtime: Probe<RuntimeFacts> = {
  name: 'runtime',
  doc: "The container runtime and its handlers, which are the names that a RuntimeClass can select. The agent [takes the handlers](sources.md#runtime-handlers) from the Node's status, from the CRI socket, or from the config files of containerd or CRI-O.",
  usesNode: true,
  facts: {
    name: ['string', "The runtime's name: `containerd`, `cri-o` or `docker`"],
    version: ['string', "The runtime's version, in the form that the kubelet reports"],
    defaultHandler: ['string', 'The handler of pods with no RuntimeClass'],
    snapshotter: ['string', "containerd's snapshotter for those pods, such as `overlayfs`"],
    handlers: ['list', 'The names of usable handlers'],
    withheld: [
      'list',
      'The handlers that are configured but get no label',
      {
        name: ['string', "The handler's name"],
        reason: ['string', 'One of the reasons for [skipping a key](behaviour.md#skipped-keys)'],
        message: ['string', 'The reason in a sentence'],
      },
    ],
    notLoaded: [
      'list',
      'The handlers that are in the config files, but that the running runtime has not loaded',
    ],
    unverified: [
      'list',
      'The withheld handlers whose program may be in a folder that the agent cannot see',
    ],
    podUserNamespaces: ['bool', 'Pods can have `hostUsers: false`'],
    via: ['string', 'Where the handlers came from: `node`, `cri` or `files`'],
  },
  added: ['snapshotter'],
  labels: [
    {
      key: 'runtime.name',
      example: 'containerd',
      doc: '`containerd`, `cri-o` or `docker`',
      fact: 'name',
    },
    {
      key: 'runtime.version',
      example: '2.1.4',
      doc: "The runtime's version, if the Node or the socket gives it",
      fact: 'version',
    },
    {
      key: 'runtime.default-handler',
      example: 'runc',
      doc: 'The handler of pods with no RuntimeClass, if the socket or the files give it',
      fact: 'defaultHandler',
    },
    {
      key: `${HANDLER_PREFIX}HANDLER`,
      example: 'true',
      doc: 'The runtime has this handler, and a RuntimeClass can name it',
      fact: 'handlers',
      members: (f) => [
        ...f.handlers.map((name): [string, true] => [name, true]),
        ...unknownHandlers(f).map((name): [string, null] => [name, null]),
      ],
      explain: explainHandler,
      withheld: (f) => f.withheld,
    },
    {
      key: 'pod-user-namespaces',
      example: 'true',
      doc: 'Whether the default handler, the kernel (6.3 or later) and `user.max_user_namespaces` all allow `hostUsers: false`',
      fact: 'podUserNamespaces',
    },
  ],
  via: (facts) => facts.via,
  incomplete: (facts) => (unknownHandlers(facts).length > 0 ? ['handlers'] : []),
  async read(input) {
    const { files } = input.host;
    const inputs = await gatherInputs(input);
    const { name = null, version = null, fromFiles } = inputs;
    const best = chooseHandlerList(inputs, input);
    if (best instanceof Error) {
      const known = {
        name,
        version,
        defaultHandler: null,
        snapshotter: null,
        handlers: [],
        withheld: [],
        notLoaded: [],
        podUserNamespaces: null,
      };
      const Failure = best instanceof UnavailableError ? UnavailableError : ProbeError;
      throw new Failure<RuntimeFacts>(best.message, name ? known : undefined);
    }
    if (best.names.length > MAX_HANDLERS) throw new Error(`more than ${MAX_HANDLERS} handlers`);

    const { withheld, unverified } = files.about('binaries', () => withhold(input, inputs, best));
    const defaultHandler = best.config?.defaultHandler;
    const inFiles = fromFiles instanceof Error ? undefined : fromFiles;
    const declared = [...(inFiles?.handlers.keys() ?? [])];
    const runtimeName = name ?? (best.via === 'files' ? (inputs.install?.runtime ?? null) : null);
    // containerd 2 leaves its image settings out of what the socket tells.
    const snapshotter = best.config?.snapshotter ?? inFiles?.snapshotter ?? null;
    const defaultEntry = best.listed.find((handler) => ['', defaultHandler].includes(handler.name));
    const facts = {
      name: runtimeName,
      version,
      defaultHandler: defaultHandler && best.names.includes(defaultHandler) ? defaultHandler : null,
      snapshotter: (runtimeName ?? 'containerd') === 'containerd' ? snapshotter : undefined,
      handlers: best.names.filter((handler) => !withheld.some((entry) => entry.name === handler)),
      withheld,
      notLoaded: declared.filter((handler) => !best.names.includes(handler)).toSorted(),
      unverified: unverified.length > 0 ? unverified : undefined,
      podUserNamespaces: files.about('podUserNamespaces', () =>
        allowsPodUserNamespaces(
          files,
          isContainerd1(inputs) ? false : defaultEntry?.userNamespaces,
        ),
      ),
      via: best.via,
    };
    noteOrigin(files.evidence, best.via);
    const incomplete = best.via === 'files' && best.config?.incomplete;
    if (incomplete) throw new UnavailableError<RuntimeFacts>(incomplete, facts);
    return facts;
  },
};

function unknownHandlers({ withheld, unverified }: RuntimeFacts): string[] {
  const ambiguous = withheld.filter(({ reason }) => reason === 'ambiguous');
  return [...ambiguous.map(({ name }) => name), ...(unverified ?? [])];
}

/** Config files are named and never quoted, because they can hold passwords. */
function noteOrigin(evidence: Evidence | undefined, via: 'node' | 'cri' | 'files'): void {
  if (!evidence) return;
  const [socket, config] = [evidence.linesAbout('cri'), evidence.linesAbout('config')];
  const origin = { node: ["the Node's status"], cri: socket, files: config }[via];
  const origins = {
    name: origin,
    version: origin,
    handlers: origin,
    defaultHandler: [...socket, ...config],
  };
  for (const [fact, lines] of Object.entries(origins))
    for (const line of lines) evidence.note(line, line, fact);
}

function explainHandler({ handlers, notLoaded }: RuntimeFacts, name: string) {
  if (!notLoaded.includes(name))
    return { lines: [`runtime.handlers ${handlers.includes(name) ? 'has' : 'lacks'} ${name}`] };
  return {
    whyNot: 'the config files list it, but the running runtime does not; it may need a restart',
    lines: [
      `runtime.notLoaded has ${name} (in the config files, but one that the running daemon lacks)`,
    ],
    subjects: ['config', 'handlers'],
  };
}
