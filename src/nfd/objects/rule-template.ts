// A rule's labelsTemplate or varsTemplate.
import { messageOf } from '../../model/errors.js';
import { clipped } from '../../model/text.js';
import { MissingFunction } from '../template/parser.js';
import { parseTemplate, type Template, type TemplateData } from '../template/template.js';
import type { Meter } from './meter.js';
import { UnknownData } from './template-data.js';
import { templateKeys, type TemplateKeys } from './template-keys.js';

const STEPS_FOR_A_LINE = 20;

/** The template's text is so wrong that it does not show which keys it was meant to print. */
export class GarbledTemplate extends Error {}

export class RuleTemplate {
  readonly #text: string;
  readonly #field: string;
  /** Parsed when a rule first matches, as most never do on any one node. */
  #parsed: Template | Error | undefined;
  readonly keys: TemplateKeys;

  constructor(field: string, text: string) {
    this.#field = field;
    this.#text = text;
    this.keys = templateKeys(text);
  }

  /** Why it can never run, if it cannot. */
  get mistake(): string | undefined {
    const parsed = this.#parse();
    return parsed instanceof Error ? parsed.message : undefined;
  }

  /** The keys and values that it prints, unless it reads something unknown. It throws on any error. */
  render(data: TemplateData, meter: Meter): [string, string][] | UnknownData {
    try {
      meter.spend(this.#text.length);
      const parsed = this.#parse();
      if (parsed instanceof Error) throw parsed;
      const lines = parsed.render(data, (steps) => meter.spend(steps)).split('\n');
      meter.spend(lines.length * STEPS_FOR_A_LINE);
      return lines.flatMap((line) => (line.trim() ? [keyAndValue(line.trim())] : []));
    } catch (error) {
      const unknown = unknownBehind(error);
      if (unknown) return unknown;
      const Failure = error instanceof GarbledTemplate ? GarbledTemplate : Error;
      throw new Failure(`${this.#field}: ${clipped(messageOf(error), 300)}`, { cause: error });
    }
  }

  #parse(): Template | Error {
    try {
      return (this.#parsed ??= parseTemplate(this.#text));
    } catch (error) {
      const isSound = error instanceof Error && error.cause instanceof MissingFunction;
      return (this.#parsed = isSound ? error : new GarbledTemplate(messageOf(error)));
    }
  }
}

function unknownBehind(error: unknown): UnknownData | undefined {
  if (error instanceof UnknownData) return error;
  return error instanceof Error ? unknownBehind(error.cause) : undefined;
}

function keyAndValue(line: string): [string, string] {
  const equals = line.indexOf('=');
  if (equals < 0)
    throw new GarbledTemplate(`it printed "${clipped(line)}", which is not KEY=VALUE`);
  return [line.slice(0, equals), line.slice(equals + 1)];
}
