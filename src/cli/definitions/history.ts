import { CONNECTING, type Definition } from './definition.js';

export const history: Definition = {
  usage: 'history <node>',
  summary: 'show what changed on a host, and when',
  reads: 'cluster',
  shared: CONNECTING,
  examples: ['history gpu-07'],
  load: async () => (await import('../commands/history.js')).history,
};
