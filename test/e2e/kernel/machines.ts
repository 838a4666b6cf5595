// The emulated hardware, as QEMU's arguments.

export const API_SERVER = { address: '192.0.2.100', port: 6443 };
export const ASSET_TAG = 'asset-4711';
export const USB_SERIAL = 'usb-serial-0815';
export const PRIVATE_PARAMETER = 'parameter-2342';

const each = (flag, ...values) => values.flatMap((value) => [flag, value]);

/** A disk that needs no file. */
const blank = (name, mib) => `null-co,node-name=${name},size=${mib * 2 ** 20},read-zeroes=on`;

export const MACHINES = {
  amd64: {
    qemu: 'qemu-system-x86_64',
    hasTpm: true,
    parameters: 'console=ttyS0 intel_iommu=on no_timer_check',
    hardware: [
      ...each('-machine', 'q35,nvdimm=on'),
      // SeaBIOS runs out of room with this many devices, and drops QEMU's ACPI tables.
      ...each('-bios', '/usr/share/ovmf/OVMF.fd'),
      // Emulation has no AVX-512, so this is a model with its main features hidden.
      ...each('-cpu', 'Skylake-Server,check=off'),
      ...each('-smp', '4,sockets=2,cores=1,threads=2'),
      ...each('-object', 'memory-backend-ram,id=persistent,size=1280M'),
      ...each(
        '-device',
        'intel-iommu',
        'tpm-tis,tpmdev=tpm',
        'nvdimm,memdev=persistent,node=1',
        'bochs-display,romfile=,addr=2',
        // A card behind a bridge that belongs to the second NUMA node.
        'pxb-pcie,id=far-bus,bus_nr=128,numa_node=1,addr=3',
        'pcie-root-port,id=far-slot,bus=far-bus,chassis=2',
        'virtio-rng-pci,bus=far-slot',
      ),
      ...each(
        '-smbios',
        'type=1,family=Emulated,sku=SKU-1',
        'type=2,manufacturer=Board Maker,product=Board 1,version=B2,asset=board-4712',
        `type=3,asset=${ASSET_TAG}`,
      ),
    ],
  },
  // With no firmware, it has a device tree and no DMI table.
  arm64: {
    qemu: 'qemu-system-aarch64',
    // Debian's kernel has no driver for the one that QEMU emulates here.
    hasTpm: false,
    parameters: 'console=ttyAMA0',
    hardware: [
      ...each('-machine', 'virt,gic-version=3,iommu=smmuv3'),
      ...each('-cpu', 'neoverse-n1'),
      ...each('-smp', '4,sockets=2,cores=2,threads=1'),
    ],
  },
};

/** HOSTCAPS_GUEST names one, to save time. */
export function chosenArchitectures() {
  const [all, chosen] = [Object.keys(MACHINES), process.env.HOSTCAPS_GUEST];
  if (chosen && !all.includes(chosen))
    throw new Error(`HOSTCAPS_GUEST must be ${all.join(' or ')}.`);
  return chosen ? [chosen] : all;
}

const { address, port } = API_SERVER;
export const GPU_BRIDGE = '0000:00:15.0';

/** `newDisk` makes a file, for a disk that is written to. */
export const sharedHardware = (newDisk) => [
  ...each('-m', '2G,slots=2,maxmem=4G'),
  ...each('-object', 'memory-backend-ram,id=m0,size=768M', 'memory-backend-ram,id=m1,size=768M'),
  ...each('-object', 'memory-backend-ram,id=m2,size=512M'),
  ...each('-numa', 'node,cpus=0-1,memdev=m0', 'node,cpus=2-3,memdev=m1', 'node,memdev=m2'),
  ...each(
    '-netdev',
    // The guest can reach the API server and nothing else.
    `user,id=uplink,restrict=on,ipv6=off,net=192.0.2.0/24,guestfwd=tcp:${address}:${port}-cmd:busybox nc ${address} ${port}`,
    ...[0, 1, 2].map((hub) => `hubport,id=hub${hub},hubid=${hub}`),
  ),
  ...each(
    '-blockdev',
    `file,node-name=data,filename=${newDisk('data', 64)}`,
    blank('shared', 96),
    blank('zoned', 128),
    `file,node-name=virtio,filename=${newDisk('virtio', 48)}`,
    blank('scsi', 80),
    blank('stick', 16),
  ),
  ...each(
    '-device',
    'virtio-net-pci,netdev=uplink,romfile=,bus=pcie.0,addr=8',
    ...[0, 1, 2].map(
      (hub) => `e1000e,netdev=hub${hub},romfile=,bus=pcie.0,addr=${(9 + hub).toString(16)}`,
    ),
    'nvme,drive=data,serial=single,bus=pcie.0,addr=c',
    // One namespace behind two controllers.
    'nvme-subsys,id=subsystem,nqn=dual',
    'nvme,id=path0,subsys=subsystem,serial=dual,bus=pcie.0,addr=d',
    'nvme,id=path1,subsys=subsystem,serial=dual,bus=pcie.0,addr=e',
    'nvme-ns,drive=shared,bus=path0,shared=on',
    'nvme,id=zones,serial=zoned,bus=pcie.0,addr=f',
    'nvme-ns,drive=zoned,bus=zones,zoned=on,zoned.zone_size=16M',
    'virtio-blk-pci,drive=virtio,bus=pcie.0,addr=10',
    'virtio-scsi-pci,bus=pcie.0,addr=11',
    'scsi-hd,drive=scsi,product=Spinning Disk,rotation_rate=7200',
    'qemu-xhci,id=usb,bus=pcie.0,addr=12',
    `usb-storage,drive=stick,removable=on,serial=${USB_SERIAL}`,
    // Its driver is not loaded at boot.
    'vmxnet3,romfile=,bus=pcie.0,addr=14',
    'pcie-root-port,id=empty-slot,chassis=1,bus=pcie.0,addr=13',
    'pci-bridge,id=gpu-bridge,chassis_nr=2,shpc=off,bus=pcie.0,addr=15',
    'ati-vga,romfile=,bus=gpu-bridge,addr=1',
  ),
];
