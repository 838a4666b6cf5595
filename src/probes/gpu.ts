import { gpuVendor } from './accelerators.js';
import type { PciFacts } from './pci.js';
import { UnavailableError, type Probe } from './probe.js';

export const gpu: Probe<{ devices: { vendor: string; address: string }[] }> = {
  name: 'gpu',
  doc: 'The GPUs among the PCI devices.',
  needs: ['pci'],
  facts: {
    devices: [
      'list',
      'Each GPU',
      { vendor: ['string', 'Such as `nvidia`'], address: ['string', 'Its PCI address'] },
    ],
  },
  labels: [],
  read({ factsOf }) {
    const pci = factsOf('pci') as PciFacts | undefined;
    if (!pci) throw new UnavailableError('the PCI devices are unknown');
    return {
      devices: pci.devices.flatMap((device) => {
        const vendor = !device.virtualFunction && gpuVendor(device);
        return vendor ? { vendor, address: device.address } : [];
      }),
    };
  },
};
