// How a disk is attached: to this machine, by a cloud as a network volume, or over a fabric.
import path from 'node:path';
import type { HostFiles } from '../../host/files.js';
import { azure } from '../cloud/azure.js';
import { readDmi } from '../sysfs.js';

// iSCSI, Fibre Channel, NVMe over Fabrics, USB/IP, and a SCSI target in this machine's own kernel.
const FABRIC_PATH = /\/(session\d+|rport-[^/]+|nvme-fabrics|vhci_hcd[^/]*|tcm_loop_\d+)\//;
const FABRIC_TRANSPORT = /^(tcp|rdma|fc|loop)$/i;
const SUBSYSTEM = '/nvme-subsystem/';
const VOLUME_MODEL =
  /^(Amazon Elastic Block Store|Alibaba Cloud Elastic Block Storage|nvme_card-pd|PersistentDisk|MSFT NVMe Accelerator.*|BlockVolume|b_ssd|sbs)$/i;
// RAID controllers and hypervisors use these two models too, under their own vendor's name.
const COMMON_MODEL = /^(Volume|Virtual Disk)$/i;
const CLOUD_VENDOR = /^(Msft|DO|HC|Linode)$/i;
// Azure's temporary disk has the model of its volumes. It is the second IDE disk, or LUN 1 of the first SCSI controller.
const AZURE_TEMPORARY_DISK = /\/00000000-0001-8899-[^/]+\/|\/f8b3781a-[^/]+\/.*:0:0:1\/block\//;
const GOOGLE_LOCAL_MODEL = 'EphemeralDisk';
// The disks of virtio, Xen, PowerVM, s390x's channels and emulated controllers. Each looks the same
// whether the hypervisor keeps it on its own drive or on a storage network.
const GUEST_PATH = /\/(virtio\d+|vio)\/|\/(vd|xvd|dasd)[a-z]+$/;
const GUEST_MODEL = /^(QEMU|bhyve|VMware Virtual|VBOX HARDDISK|ORCL-VBOX|Virtual HD|VDISK$)/i;
// A network card or a program can pose as an NVMe controller on PCI, even on bare metal.
const EMULATED_MODEL = /BlueField NVMe SNAP|^SPDK bdev/i;

/** `disk` is its folder in /sys/block. */
export function isOnFabric(files: HostFiles, disk: string): boolean {
  const real = files.realPath(disk);
  if (FABRIC_PATH.test(real)) return true;
  if (!path.basename(disk).startsWith('nvme')) return usesSrp(files, real);
  // With multipath, local and remote disks alike belong to a subsystem, which links to its controllers.
  const parent = real.includes(SUBSYSTEM) ? path.dirname(real) : files.realPath(`${disk}/device`);
  const controllers = (files.list(parent) ?? []).filter((name) => /^nvme\d+$/.test(name));
  if (controllers.length > 0)
    return controllers.every((name) => usesFabric(files, `${parent}/${name}`));
  // Only a remote disk outlives all the controllers of its subsystem.
  return parent.includes(SUBSYSTEM) || usesFabric(files, parent);
}

/** SCSI over RDMA leaves no mark in a disk's path, so its SCSI host is asked for its driver. */
function usesSrp(files: HostFiles, realPath: string): boolean {
  const host = /\/(host\d+)\/target/.exec(realPath)?.[1];
  return (
    host !== undefined && files.readValue(`/sys/class/scsi_host/${host}/proc_name`) === 'ib_srp'
  );
}

function usesFabric(files: HostFiles, controller: string): boolean {
  return (
    FABRIC_PATH.test(files.realPath(controller)) ||
    FABRIC_TRANSPORT.test(files.readValue(`${controller}/transport`) ?? '')
  );
}

/** False for a cloud's network volume, and null where a hypervisor hides what is behind the disk. */
export function isLocal(files: HostFiles, disk: string, model = ''): boolean | null {
  if (VOLUME_MODEL.test(model)) return false;
  if (model === GOOGLE_LOCAL_MODEL) return true;
  const real = files.realPath(disk);
  if (COMMON_MODEL.test(model)) {
    const vendor = files.readValue(`${disk}/device/vendor`);
    if (!vendor || CLOUD_VENDOR.test(vendor))
      return isHyperVOutsideAzure(files) ? null : AZURE_TEMPORARY_DISK.test(real);
    if (/^VMware/i.test(vendor)) return null;
  }
  const isVirtual = GUEST_PATH.test(real) || GUEST_MODEL.test(model) || EMULATED_MODEL.test(model);
  return isVirtual ? null : true;
}

function isHyperVOutsideAzure(files: HostFiles): boolean {
  const firmware = (field: string) => readDmi(files, field)?.toLowerCase() ?? '';
  return firmware('sys_vendor') === 'microsoft corporation' && !azure.matches(firmware);
}

export function readModel(files: HostFiles, disk: string): string | undefined {
  const file = path.basename(disk).startsWith('mmcblk') ? 'name' : 'model';
  return files.readValue(`${disk}/device/${file}`) || undefined;
}
