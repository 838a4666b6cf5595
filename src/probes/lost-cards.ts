// A card that falls off the PCI bus usually stays listed, with the ids that the kernel saved at boot.
// Only its configuration space is read from the card itself, and any user may read the header.
import type { HostFiles } from '../host/files.js';
import type { ProbeInput } from './probe.js';
import { orUnknown } from './sysfs.js';

// Not the vendor id at the start, which a hypervisor answers for a guest.
const REVISION_AND_CLASS = 8;
const NO_ANSWER = 0xffff_ffff;

/** `path` is the card's folder in /sys. A card that cannot be asked keeps its last answer. */
export function isLost(files: HostFiles, path: string, remember: ProbeInput['remember']): boolean {
  const last = remember(`answer of ${path} ${files.inode(path)}`, (): { isLost?: boolean } => ({}));
  // Asking wakes a card, so one that is suspended is asked only until it has answered.
  const isAsleep = () => files.readValue(`${path}/power/runtime_status`)?.startsWith('suspend');
  if (last.isLost === false && orUnknown(isAsleep)) return false;
  const answer = orUnknown(() =>
    files.readStart(`${path}/config`, REVISION_AND_CLASS + 4)?.readUInt32LE(REVISION_AND_CLASS),
  );
  if (typeof answer === 'number') last.isLost = answer === NO_ANSWER;
  return last.isLost ?? false;
}
