// Go's text/template with the common functions of sprig, as NFD's rules use it.
import { Execution } from './execute.js';
import { forgetPatterns } from './functions/patterns.js';
import { MAX_TEMPLATE_BYTES, startCounting, type Spend } from './limits.js';
import { parse } from './parser.js';
import { byteLength, type Value } from './values.js';

export type TemplateData = Value;

export interface Template {
  /** Throws on an error or at a limit. `spend` hears of each step, and may throw to stop it. */
  render(data: TemplateData, spend?: Spend): string;
}

/** Throws for bad syntax, and for a function that is not supplied. */
export function parseTemplate(text: string): Template {
  if (byteLength(text) > MAX_TEMPLATE_BYTES)
    throw new Error(`it is longer than ${MAX_TEMPLATE_BYTES} bytes`);
  startCounting();
  const program = parse(text);
  return {
    render(data, spend) {
      let stop: { reason: unknown } | undefined;
      startCounting((steps) => {
        try {
          spend?.(steps);
        } catch (reason) {
          stop = { reason };
          throw reason;
        }
      });
      try {
        return new Execution(program).render(data);
      } catch (error) {
        throw stop ? stop.reason : error;
      } finally {
        forgetPatterns();
      }
    },
  };
}
