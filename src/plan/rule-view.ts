// What a rule is told when it asks for a fact or a label.
import { isLabelId } from '../model/entries.js';
import { unknownGap } from '../model/gap.js';
import { isOwnKey } from '../model/keys.js';
import type { Source } from '../model/source.js';
import {
  type Gap,
  type LabelListing,
  type Question,
  type Reply,
  type Rule,
  type RuleInputs,
} from '../rules/rule.js';
import { asWritten } from '../rules/vocabulary.js';
import type { Answers } from './answers.js';
import { factReply, nodeFactReply } from './fact-reply.js';
import { LabelIndex } from './label-index.js';
import type { OwnedNode } from './ownership.js';

const NO_NODE: Gap = { state: 'unavailable', message: 'it reads the Node, and there is none here' };

export class RuleView implements RuleInputs {
  /** Each rule that has had its turn, by its name. */
  readonly #rules = new Map<string, Source>();
  /** Every label that there is or may be, once a rule has asked for a list of them. */
  #index: LabelIndex | undefined;
  readonly #answers: Answers;
  readonly #allRules: readonly Rule[];
  readonly #node: OwnedNode;

  constructor(answers: Answers, node: OwnedNode, allRules: readonly Rule[]) {
    this.#allRules = allRules;
    this.#answers = answers;
    this.#node = node;
  }

  /** Adds a rule's source to the answers, which the rules after it then see. */
  add({ name }: Rule, source: Source): void {
    this.#rules.set(name, source);
    this.#answers.add([source]);
    if (source.unknown.prefixes.length > 0) this.#index = undefined;
    for (const key of [...source.offers.map((offer) => offer.key), ...source.unknown.named.keys()])
      this.#index?.set(key, this.#label(key));
  }

  listLabels(prefixes: readonly string[]): LabelListing {
    return { ...this.#labels().list(prefixes), more: this.#gapWithin(prefixes) };
  }

  ask(question: Question): Reply {
    if (question.about === 'label') return this.#label(question.key);
    if (question.about === 'labels') {
      const { prefixes } = question;
      return { value: [this.#labels().fingerprint(prefixes), this.#gapWithin(prefixes)] };
    }
    const { source, name } = question;
    if (source === 'rules') return this.#match(name);
    if (source === 'node') return nodeFactReply(this.#node, name);
    return this.#fact(source, name, question.about === 'entry' ? question.key : undefined);
  }

  #match(name: string): Reply {
    const rule = this.#rules.get(name) as Source;
    return rule.facts ? { value: Reflect.get(rule.facts, 'matched') } : { gap: gapIn(rule) };
  }

  /** With a key, one entry of the fact. */
  #fact(probe: string, name: string, key: string | undefined): Reply {
    const source = this.#answers.sources.find((each) => each.name === probe);
    if (!source) return { gap: unknownGap(asWritten(probe, name, key)) };
    const { state, facts } = source;
    return state === 'ok' && facts ? factReply(probe, facts, name, key) : { gap: gapIn(source) };
  }

  /** The label as the Node would have it if no more rules ran. */
  #label(key: string): Reply {
    if (!isLabelId(key)) return { value: undefined };
    const [node, onNode] = [this.#node, this.#node.entries.get(key)];
    if (!node.mayWrite(key)) return { value: onNode };

    const answer = this.#answers.answer(key);
    if (answer.state === 'present') {
      if (!node.obstacleTo(key, answer.value)) return { value: answer.value };
      return {
        gap: { state: 'unavailable', message: `the API server does not take the label ${key}` },
      };
    }
    if (onNode !== undefined && !node.published.has(key)) {
      // Someone else set a key in our domains. It counts unless a probe or a rule is to decide it.
      const owner = this.#answers.ownerOf(key);
      const isOursToDecide =
        (owner && owner.state !== 'disabled') ||
        this.#allRules.some(({ keys }) => keys.named.has(key));
      if (!isOursToDecide) return { value: onNode };
    }
    if (answer.state === 'unknown') return { gap: gapIn(answer.source) };
    return node.isUnknown && !isOwnKey(key) ? { gap: NO_NODE } : { value: undefined };
  }

  #labels(): LabelIndex {
    if (this.#index) return this.#index;
    const [answers, index] = [this.#answers, new LabelIndex()];
    const keys = [...this.#node.entries.keys(), ...answers.givenIds(), ...answers.undecidedIds()];
    for (const key of [...new Set(keys)].toSorted()) index.set(key, this.#label(key));
    return (this.#index = index);
  }

  /** Why there may be more labels with these prefixes than those whose keys are known. */
  #gapWithin(prefixes: readonly string[]): Gap | undefined {
    const undecided = prefixes.flatMap((prefix) => this.#answers.undecidedWithin(prefix));
    const source = undecided.find(({ state }) => state === 'pending') ?? undecided[0];
    if (source) return gapIn(source);
    return this.#node.isUnknown && !prefixes.every(isOwnKey) ? NO_NODE : undefined;
  }
}

/** A rule that waits for a source's first answer is pending too, so that it raises no warning. */
function gapIn({ name, state }: Source): Gap {
  if (state === 'disabled') return { state, message: `it reads ${name}, which is disabled` };
  return {
    state: state === 'pending' ? state : 'unavailable',
    message: `it reads ${name || 'a label of unknown origin'}, which cannot tell`,
  };
}
