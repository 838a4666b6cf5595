import { UsageError } from '../../../model/errors.js';
import { paint } from '../../render/terminal.js';
import { nearest } from '../../../model/nearest.js';
import { printable } from '../../../model/text.js';
import type { Command } from '../../inputs/command.js';
import { nodeNameOf } from '../../inputs/options.js';
import { show, warn } from '../../render/output.js';

export const explain: Command = async (given, [typed = '', node]) => {
  const nodeNames = [...given.nodeNames, ...(node === undefined ? [] : [nodeNameOf(node)])];
  if (nodeNames.length > 1) throw new UsageError('explain takes one Node');
  const options = { ...given, nodeNames, nodeName: nodeNames[0] ?? given.nodeName };
  const key = typed.trim();
  // A typed Node is someone else's machine. One from the environment is the one that we run on.
  const [found, known] = await (nodeNames.length > 0 && !options.nfdObjects
    ? (await import('./on-node.js')).explainOnNode(key, options)
    : (await import('./on-host.js')).explainOnHost(key, options));
  if (found.on === 'this host' && !options.from && (options.kubeconfig ?? options.context))
    warn(
      'note: this is about the machine that hostcaps runs on; for a Node, put its name after the key',
    );
  const isKnown = found.decision !== undefined;
  const explanations = [{ ...found, decision: found.decision ?? 'unknown key' }];
  const suggestion =
    !isKnown || found.decision === 'absent' ? suggest(key, known, isKnown) : undefined;

  await show(options, { key, explanations, suggestion }, () => [
    ...explanations.map(({ on, ...fields }) => {
      const lines = Object.entries(fields).flatMap(([name, texts]) =>
        [texts ?? []]
          .flat()
          .map(
            (text, index) => `  ${(index === 0 ? `${name}:` : '').padEnd(10)} ${printable(text)}\n`,
          ),
      );
      return `${paint('bold', `${key} on ${on}`)}\n${lines.join('')}`;
    }),
    suggestion !== undefined && `Did you mean ${printable(suggestion)}?\n`,
  ]);
  return isKnown ? 0 : 1;
};

/** People leave the domain out. A key that is merely absent gets a hint only if it looks like a slip. */
function suggest(key: string, known: string[], isKnown: boolean): string | undefined {
  const nameOf = (each: string) => each.slice(each.indexOf('/') + 1);
  const others = known.filter((each) => each !== key);
  const mostEdits = isKnown ? 1 : Math.ceil(key.length / 3);
  if (key.includes('/')) return nearest(key, others, mostEdits);
  const name = nearest(key, others.map(nameOf), isKnown ? 0 : mostEdits);
  return others.find((each) => nameOf(each) === name);
}
