// The library passes its functions no context, and only one expression runs at a time.
import type { Meter } from './meter.js';

/** What a function or a value needs of the run that meets it. */
export interface Run {
  meter: Meter;
  /** Throws, and notes that the result may depend on something unknown. */
  meetUnknown(what: string): never;
  /** Throws, and notes that the expression asked for something that is absent. */
  miss(what: string): never;
  /** Notes that a private value was read which no rule names. */
  meetPrivate(): void;
}

let running: Run | undefined;

export function currentRun(): Run {
  return running as Run;
}

export function during<T>(run: Run, evaluate: () => T): T {
  running = run;
  try {
    return evaluate();
  } finally {
    running = undefined;
  }
}

/** Errors are ordinary values in CEL, and a stack trace is most of what one costs. */
export function withoutStackTraces<T>(evaluate: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return evaluate();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
