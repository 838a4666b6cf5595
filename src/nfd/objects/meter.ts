// Bounds a rule by the work that it does, so that its result does not depend on the machine's load.
import { RE2JS } from '@bufbuild/re2';
import { messageOf } from '../../model/errors.js';
import { stepsToCompile } from '../../model/pattern-cost.js';
import { fault, type Gap } from './feature.js';
import { clipped } from './specs.js';

const MAX_PATTERN_LENGTH = 4096;
/** A Unicode class, or a range in which case is ignored, is built from tables. */
const STEPS_FOR_A_CLASS = 2000;

export type Pattern = (text: string) => boolean;

/** Serves one run of one rule. A compiled pattern can grow large, so none outlives it. */
export class Meter {
  steps = 0;
  readonly #limit: number;
  readonly #patterns = new Map<string, Pattern | Gap>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  get isExhausted(): boolean {
    return this.steps > this.#limit;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.isExhausted) throw new Error('the object needs too much work');
  }

  pattern(source: string): Pattern | Gap {
    const pattern = this.#patterns.get(source) ?? this.#compile(source);
    this.#patterns.set(source, pattern);
    return pattern;
  }

  #compile(source: string): Pattern | Gap {
    if (source.length > MAX_PATTERN_LENGTH)
      return fault(`a pattern is longer than ${MAX_PATTERN_LENGTH} characters`);
    const classes = source.match(/\\[pP]|[^ -~]-|-[^ -~]|-\\x\{/g)?.length ?? 0;
    this.spend(stepsToCompile(source) + classes * STEPS_FOR_A_CLASS);
    let compiled: RE2JS;
    try {
      compiled = RE2JS.compile(source);
    } catch (error) {
      return fault(`bad pattern "${clipped(source)}": ${clipped(messageOf(error), 160)}`);
    }
    // Each character can visit every instruction, and in a large program each several times.
    const size = compiled.re2().prog.numInst();
    const stepsForACharacter = (size / 16) * (1 + size / 64);
    return (text) => {
      this.spend(2 + (text.length + 1) * stepsForACharacter);
      return compiled.test(text);
    };
  }
}
