// udev names some interfaces for their MAC address, as in enx0a1b2c3d4e5f, and that identifies the host.
const MAC_NAME = /\b((?:en|wl|ww)x)[\da-f]{12}\b/g;

/** Hides the address in each such name, also within a path. */
export const withoutMacNames = (text: string) => text.replaceAll(MAC_NAME, '$1...');
