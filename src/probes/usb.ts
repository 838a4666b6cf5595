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
  doc: `The USB devices. The agent reads \`${USB_DEVICES}\`.`,
  facts: {
    devices: [
      'list',
      'Every device, hubs included. The ids are in lower-case hex',
      {
        vendor: ['string', 'The vendor id'],
        device: ['string', 'The product id'],
        class: [
          'string',
          "The class, in two digits. It is `00` if only the device's interfaces have a class",
        ],
        interfaceClasses: ['list', "The classes of the device's interfaces"],
        serial: ['string', 'The serial number, which is private'],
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
