import { PRINTING, type Definition } from './definition.js';

export const validate: Definition = {
  usage: 'validate <files...>',
  summary:
    'check configs, Helm values files, ConfigMaps and NFD rules; exits 2 if a file has an error',
  reads: 'files',
  shared: PRINTING,
  examples: ['validate config.yaml values.yaml', 'validate -o json - < config.yaml'],
  load: async () => (await import('../commands/validate/validate.js')).validate,
};
