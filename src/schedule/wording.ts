import { formatTaint } from '../model/taints.js';
import { isCordon, type Lack } from './lacks.js';

/** What the Node would need, to follow the word "lacks". */
export function describeLack(lack: Lack): string {
  switch (lack.kind) {
    case 'obstacle':
      return 'a pod that can start';
    case 'requirement':
      return lack.requirement.text;
    case 'alternatives':
      return lack.terms.map((term) => term.map(({ text }) => text).join(' and ')).join(', or ');
    case 'toleration':
      return isCordon(lack.taint)
        ? 'room for new pods'
        : `a toleration of ${formatTaint(lack.taint)}`;
    case 'handler':
      return `the handler ${lack.handler}`;
    case 'resource':
      return `${lack.wanted} ${lack.name}`;
  }
}
