import { describeValue, type Change } from '../../model/entries.js';
import { paint } from './terminal.js';

export function diffLines({ id, from, to }: Pick<Change, 'id' | 'from' | 'to'>): string[] {
  return [
    ...(from === undefined ? [] : [paint('red', `- ${id}=${describeValue(id, from)}`)]),
    ...(to === undefined ? [] : [paint('green', `+ ${id}=${describeValue(id, to)}`)]),
  ];
}
