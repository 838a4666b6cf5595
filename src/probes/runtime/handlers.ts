// Decides which input's list of handlers counts, and which of them get no label.
import { HANDLER_PREFIX } from '../../model/keys.js';
import type { Skipped } from '../../model/skipped.js';
import { isDnsLabel } from '../../model/syntax.js';
import { fullKey } from '../labels.js';
import { UnavailableError, type NodeContext, type ProbeInput } from '../probe.js';
import { checkBinaries, mayBeHidden } from './binaries.js';
import type { RuntimeConfig } from './config.js';
import { NoCriError, SocketMissingError, type RuntimeInputs } from './inputs.js';
import { awaitsRestart } from './pending-restart.js';

export type Withheld = { name: string } & Pick<Skipped, 'reason' | 'message'>;

const ALWAYS_LISTED =
  'this platform lists the handler even if it is not installed, and its program cannot be checked';

interface HandlerList {
  via: 'node' | 'cri' | 'files';
  names: string[];
  /** The runtime's own list, where it gives one. */
  listed: RuntimeInputs['fromNode'];
  config: RuntimeConfig | undefined;
}

export function chooseHandlerList(inputs: RuntimeInputs, input: ProbeInput): HandlerList | Error {
  const { node } = input;
  const { fromNode, fromSocket, fromFiles } = inputs;
  const live = fromSocket instanceof Error ? undefined : fromSocket;
  const config = live?.config ?? (fromFiles instanceof Error ? undefined : fromFiles);
  const answer = (via: HandlerList['via'], listed: HandlerList['listed']): HandlerList => {
    const names = listed.length > 0 ? listed.map(({ name }) => name) : config?.handlers.keys();
    return { via, listed, config, names: [...new Set(names)].filter(Boolean).toSorted() };
  };

  if (fromNode.some(({ name }) => name !== '')) return answer('node', fromNode);
  if (live && (live.handlers.length > 0 || live.config?.handlers.size))
    return answer('cri', live.handlers);

  // Files show what a daemon would load next. They do not stand in for one that has gone quiet.
  const socketError = fromSocket instanceof Error ? fromSocket : undefined;
  if (
    socketError &&
    (socketError instanceof NoCriError || !(socketError instanceof UnavailableError))
  ) {
    return socketError;
  }
  if (socketError && node && mustWaitForSocket(socketError, fromFiles, node))
    return new UnavailableError(`the runtime has stopped answering: ${socketError.message}`);
  // With the record lost, handlers that the files lack may have come from the kubelet.
  const mayBeKubelets =
    node?.lastVia === undefined &&
    inputs.version !== undefined &&
    node !== undefined &&
    filesDisagree(fromFiles, node);
  if ((node?.lastVia === 'node' || mayBeKubelets) && !isContainerd1(inputs)) {
    return new UnavailableError('the kubelet has stopped reporting runtime handlers');
  }
  if (!(fromFiles instanceof Error))
    return whyNotLoadedYet(fromFiles, inputs.install?.service, input) ?? answer('files', []);
  if (socketError && fromFiles instanceof UnavailableError)
    fromFiles.message += `; ${socketError.message}`;
  return fromFiles;
}

/**
 * After a reboot there is no socket until the daemon starts. An agent that has lost its access to
 * the socket moves on to the files only once they list the very handlers that it has found.
 */
function mustWaitForSocket(
  error: Error,
  fromFiles: RuntimeInputs['fromFiles'],
  node: NodeContext,
): boolean {
  const isDown = error instanceof SocketMissingError;
  if (node.lastVia === 'cri') return isDown || filesDisagree(fromFiles, node);
  // With the record lost, the handlers may have come from the socket.
  return node.lastVia === undefined && isDown && filesDisagree(fromFiles, node);
}

/** Whether handlers were found before, and the files do not list just those. */
function filesDisagree(
  fromFiles: RuntimeInputs['fromFiles'],
  { lastPublished, lastSkipped }: NodeContext,
): boolean {
  const found = [...lastPublished, ...lastSkipped.map(({ key }) => key)]
    .filter((key) => key.startsWith(HANDLER_PREFIX))
    .map((key) => key.slice(HANDLER_PREFIX.length));
  if (found.length === 0 || fromFiles instanceof Error) return found.length > 0;
  return (
    fromFiles.handlers.size !== new Set(found).size ||
    !found.every((name) => fromFiles.handlers.has(name))
  );
}

function whyNotLoadedYet(
  fromFiles: RuntimeConfig,
  service: string | undefined,
  { host, node }: ProbeInput,
): Error | undefined {
  if (!node || !service || !changesLabels(fromFiles, node)) return undefined;
  if (!awaitsRestart(host.files, service, fromFiles.paths ?? [])) return undefined;
  return new UnavailableError(
    `the runtime's config has changed, and ${service} has not restarted since`,
  );
}

function changesLabels(fromFiles: RuntimeConfig, node: NodeContext): boolean {
  const published = node.published.get(fullKey('runtime.default-handler'));
  return (
    filesDisagree(fromFiles, node) ||
    (published ?? fromFiles.defaultHandler) !== fromFiles.defaultHandler
  );
}

export function withhold({ host, node }: ProbeInput, inputs: RuntimeInputs, best: HandlerList) {
  const unverified: string[] = [];
  const lacking = best.config && checkBinaries(host, best.config, inputs.install?.bin ?? []);
  const withheld = best.names.flatMap((name): Withheld[] => {
    if (!isDnsLabel(name)) {
      return [
        { name, reason: 'invalid', message: 'not a DNS label, so no RuntimeClass can name it' },
      ];
    }
    // Features come from running the binary, so the daemon's PATH has it even if ours does not.
    const hasRun = best.listed.some((handler) => handler.name === name && handler.userNamespaces);
    if (!lacking?.has(name)) {
      // No news is no reason to change our mind.
      const earlier = node?.lastSkipped.find(
        (s) => s.key === HANDLER_PREFIX + name && s.reason === 'missing-binary',
      );
      if (earlier) return [{ name, reason: earlier.reason, message: earlier.message }];
      const isInDoubt =
        inputs.install?.alwaysListed?.includes(name) &&
        !hasRun &&
        name !== best.config?.defaultHandler;
      return isInDoubt ? [{ name, reason: 'ambiguous', message: ALWAYS_LISTED }] : [];
    }
    const binary = lacking.get(name);
    if (binary === undefined || (hasRun && !binary.includes('/'))) return [];
    if (mayBeHidden(host, binary)) unverified.push(name);
    return [{ name, reason: 'missing-binary', message: `${binary} is not on the host` }];
  });
  const ambiguous = best.via === 'files' ? (best.config?.ambiguous ?? []) : [];
  const message = "whether the config files give this handler depends on the runtime's version";
  withheld.push(...ambiguous.map((name): Withheld => ({ name, reason: 'ambiguous', message })));
  return { withheld, unverified };
}

/** It lists no handlers, and ignores `hostUsers`. */
export function isContainerd1({ name, version }: RuntimeInputs): boolean {
  return name === 'containerd' && version?.startsWith('1.') === true;
}
