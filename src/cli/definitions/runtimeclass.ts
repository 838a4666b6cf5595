import { SELECTING, type Definition } from './definition.js';

const common = {
  parent: { name: 'runtimeclass', summary: 'check or generate RuntimeClasses' },
  reads: 'cluster',
  shared: SELECTING,
  selectsNodes: 'as arguments',
} as const;

export const runtimeclass: Definition[] = [
  {
    ...common,
    usage: 'audit',
    summary:
      'find RuntimeClasses whose pods could land on a Node that lacks the handler; exits 1 if there are any',
    formats: ['name'],
    examples: ['runtimeclass audit'],
    load: async () => (await import('../commands/runtimeclass.js')).audit,
  },
  {
    ...common,
    usage: 'generate',
    summary:
      'print a RuntimeClass for each handler, which selects the Nodes that have that handler',
    examples: ['runtimeclass generate | kubectl apply -f -'],
    load: async () => (await import('../commands/runtimeclass.js')).generate,
  },
];
