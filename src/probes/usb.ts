// https://docs.kernel.org/admin-guide/abi-stable.html (sysfs-bus-usb)
import type { Probe } from './probe.js';
import { ifWanted, readDevices, readHex, requireHex } from './sysfs.js';

export const USB_DEVICES = '/sys/bus/usb/devices';
const MAX_SERIAL_BYTES = 4096;

export interface UsbFacts {
  devices: {
    vendor: string;
    device: string;
    class: string;
    interfaceClasses: string[];
    serial?: string | null;
  }[];
}

export const usb: Probe<UsbFacts> = {
  name: 'usb',
  doc: `From \`${USB_DEVICES}\`.`,
  facts: {
    devices: [
      'list',
      'Every device, hubs included. Ids are lower-case hex',
      {
        vendor: ['string', 'Vendor id'],
        device: ['string', 'Product id'],
        class: ['string', 'Two digits; `00` where only its interfaces have one'],
        interfaceClasses: ['list', 'The classes of its interfaces'],
        serial: ['string', 'Its serial number. Private: read only if a rule names it'],
      },
    ],
  },
  added: ['devices.serial'],
  labels: [],
  read: ({ host: { files }, demand }) => ({
    devices: readDevices(files, USB_DEVICES, (path, name) => {
      // Interfaces are listed beside devices, as 1-2:1.0, and inside them.
      if (name.includes(':')) return undefined;
      const interfaces = (files.list(path) ?? []).filter((entry) => entry.includes(':'));
      const classes = interfaces.flatMap(
        (entry) => readHex(files, `${path}/${entry}/bInterfaceClass`, 2) ?? [],
      );
      return {
        vendor: requireHex(files, `${path}/idVendor`, 4),
        device: requireHex(files, `${path}/idProduct`, 4),
        class: readHex(files, `${path}/bDeviceClass`, 2) ?? '00',
        interfaceClasses: [...new Set(classes)],
        // Not `readValue`, which would quote it in the evidence.
        serial: ifWanted(demand.names('devices.serial'), () =>
          files.read(`${path}/serial`, MAX_SERIAL_BYTES)?.trim(),
        ),
      };
    }),
  }),
};
