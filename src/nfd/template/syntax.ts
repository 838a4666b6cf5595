import { messageOf } from '../../model/errors.js';
import type { TemplateFunction } from './functions/define.js';
import type { Value } from './values.js';

export type Operand =
  | { type: 'literal'; value: Value }
  | { type: 'dot' }
  | { type: 'variable'; name: string }
  | { type: 'function'; name: string; definition: TemplateFunction }
  | { type: 'pipeline'; pipeline: Pipeline }
  | { type: 'fields'; of: Operand; names: string[] };

export type Command = [first: Operand, ...rest: Operand[]];

export interface Pipeline {
  variables: string[];
  /** True for `=`, and false for `:=`. */
  assigns: boolean;
  commands: Command[];
}

export interface Control {
  type: 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Statement[];
  otherwise: Statement[];
}

export type Statement = { offset: number } & (
  | { type: 'text'; text: string }
  | { type: 'print'; pipeline: Pipeline }
  | { type: 'template'; name: string; pipeline: Pipeline | undefined }
  | { type: 'break' | 'continue' }
  | Control
);

export interface Program {
  source: string;
  main: Statement[];
  defined: Map<string, Statement[]>;
}

export function errorAt(source: string, offset: number, cause: unknown): Error {
  const line = source.slice(0, offset).split('\n').length;
  return new Error(`line ${line}: ${messageOf(cause).slice(0, 300)}`, { cause });
}
