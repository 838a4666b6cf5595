import { PRINTING, type Definition } from './definition.js';

export const validate: Definition = {
  usage: 'validate <files...>',
  summary:
    "check configs, Helm values files, ConfigMaps and NFD's objects; exits 2 if any is not sound",
  reads: 'files',
  shared: PRINTING,
  examples: ['validate config.yaml values.yaml', 'validate -o json - < config.yaml'],
  load: async () => (await import('../commands/validate/validate.js')).validate,
};
