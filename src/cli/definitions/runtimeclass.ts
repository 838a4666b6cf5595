import { SELECTING, type Definition } from './definition.js';

const common = {
  parent: { name: 'runtimeclass', summary: 'check or write RuntimeClasses' },
  reads: 'cluster',
  shared: SELECTING,
  selectsNodes: 'as arguments',
} as const;

export const runtimeclass: Definition[] = [
  {
    ...common,
    usage: 'audit',
    summary: 'find pods that could land on a node without their handler; exits 1 if any could',
    formats: ['name'],
    examples: ['runtimeclass audit'],
    load: async () => (await import('../commands/runtimeclass.js')).audit,
  },
  {
    ...common,
    usage: 'generate',
    summary: 'print RuntimeClasses that select the nodes with their handlers',
    examples: ['runtimeclass generate | kubectl apply -f -'],
    load: async () => (await import('../commands/runtimeclass.js')).generate,
  },
];
