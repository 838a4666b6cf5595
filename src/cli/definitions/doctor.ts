import { PROBING, SELECTING, type Definition } from './definition.js';

export const doctor: Definition = {
  usage: 'doctor',
  summary:
    'check that the agent has the mounts, access and rights that it needs here; changes nothing',
  reads: 'host',
  shared: [...SELECTING, ...PROBING],
  examples: ['doctor --kubeconfig /etc/kubernetes/kubelet.conf'],
  load: async () => (await import('../commands/doctor/doctor.js')).doctor,
};
