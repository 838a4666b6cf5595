// Bounds a rule by the work that it does, so that its result does not depend on the machine's load.
import { RE2JS } from '@bufbuild/re2';
import { messageOf } from '../../model/errors.js';
import { stepsToCompile } from '../../model/pattern-cost.js';
import { clipped } from '../../model/text.js';
import { fault, type Gap } from './feature.js';

const MAX_PATTERN_LENGTH = 4096;
/** The library builds states as it matches, at most one for each character. */
const STEPS_FOR_A_STATE = 100;
/** For a text up to this length, those are paid for afterwards. */
const SHORT_TEXT = 128;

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
    this.spend(stepsToCompile(source));
    let compiled: RE2JS;
    try {
      compiled = RE2JS.compile(source);
    } catch (error) {
      return fault(`bad pattern "${clipped(source)}": ${clipped(messageOf(error), 160)}`);
    }
    // Each character can visit every instruction, and in a large program each several times.
    const { prog, dfa } = compiled.re2();
    const size = prog.numInst();
    const stepsForACharacter = (size / 16) * (1 + size / 64);
    return (text) => {
      this.spend(2 + (text.length + 1) * stepsForACharacter);
      this.spend(Math.max(text.length - SHORT_TEXT, 0) * STEPS_FOR_A_STATE);
      const states = dfa.stateCount;
      const isMatch = compiled.test(text);
      this.spend(Math.min(Math.abs(dfa.stateCount - states), SHORT_TEXT) * STEPS_FOR_A_STATE);
      return isMatch;
    };
  }
}
