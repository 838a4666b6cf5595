// How a disk is attached: to this machine, by a cloud as a network volume, or over a fabric.
import path from 'node:path';
import type { HostFiles } from '../../host/files.js';
import { readDmi } from '../sysfs.js';

// iSCSI, Fibre Channel, NVMe over Fabrics, and a SCSI target in this machine's own kernel.
const FABRIC_PATH = /\/(session\d+|rport-[^/]+|nvme-fabrics|tcm_loop_\d+)\//;
const FABRIC_TRANSPORT = /^(tcp|rdma|fc|loop)$/i;
const VOLUME_MODEL =
  /^(Amazon Elastic Block Store|Alibaba Cloud Elastic Block Storage|nvme_card-pd|PersistentDisk|MSFT NVMe Accelerator.*|BlockVolume|Volume|b_ssd|sbs|Virtual Disk)$/i;
// Azure's temporary disk has the model of its volumes. It is the second IDE disk, or LUN 1 of the first SCSI controller.
const AZURE_TEMPORARY_DISK = /\/00000000-0001-8899-[^/]+\/|\/f8b3781a-[^/]+\/.*:0:0:1\/block\//;

/** `disk` is its folder in /sys/block. */
export function isOnFabric(files: HostFiles, disk: string): boolean {
  const real = files.realPath(disk);
  if (FABRIC_PATH.test(real)) return true;
  if (!path.basename(disk).startsWith('nvme')) return false;
  const subsystem = [path.dirname(real), files.realPath(`${disk}/device`)].find((folder) =>
    folder.includes('/nvme-subsystem/'),
  );
  if (!subsystem) return usesFabric(files, `${disk}/device`);
  // With multipath, local and remote disks alike belong to a subsystem, which links to its controllers.
  // Only a remote one outlives them all.
  return (files.list(subsystem) ?? [])
    .filter((name) => /^nvme\d+$/.test(name))
    .every((name) => usesFabric(files, `${subsystem}/${name}`));
}

function usesFabric(files: HostFiles, controller: string): boolean {
  return (
    FABRIC_PATH.test(files.realPath(controller)) ||
    FABRIC_TRANSPORT.test(files.readValue(`${controller}/transport`) ?? '')
  );
}

export function isCloudVolume(files: HostFiles, disk: string, model: string | undefined): boolean {
  // A Xen disk has no model. On EC2 nothing tells an instance store from the usual EBS volume.
  if (path.basename(disk).startsWith('xvd'))
    return /amazon/i.test(readDmi(files, 'bios_version') ?? '');
  if (!VOLUME_MODEL.test(model ?? '')) return false;
  // VMware gives every disk the model of Azure's volumes.
  if (/^vmware/i.test(files.readValue(`${disk}/device/vendor`) ?? '')) return false;
  return !AZURE_TEMPORARY_DISK.test(files.realPath(disk));
}

export function readModel(files: HostFiles, disk: string): string | undefined {
  const file = path.basename(disk).startsWith('mmcblk') ? 'name' : 'model';
  return files.readValue(`${disk}/device/${file}`) || undefined;
}
