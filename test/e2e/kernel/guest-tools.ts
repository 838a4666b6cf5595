// What the guest's own tools say, under the names of our facts.

/** Lines of `NAME: value`, as an object. */
const fields = (text, pattern = /^\s*([^:\n]+):[ \t]*(.*)$/gm) =>
  Object.fromEntries([...text.matchAll(pattern)].map(([, name, value]) => [name, value.trim()]));

const hex = (number) => Number(number).toString(16).padStart(2, '0');

export async function lspci(guest) {
  const devices = (await guest.run('lspci -Dvmmnk')).split('\n\n').map((text) => fields(text));
  return devices.map((device) => ({
    address: device.Slot,
    class: device.Class,
    vendor: device.Vendor,
    device: device.Device,
    subsystemVendor: device.SVendor ?? '0000',
    subsystemDevice: device.SDevice ?? '0000',
    driver: device.Driver,
    numaNode: Number(device.NUMANode ?? -1),
    iommuGroup: Number(device.IOMMUGroup ?? -1),
  }));
}

export async function lsusb(guest) {
  const devices = (await guest.run('lsusb --verbose'))
    .split(/^(?=Bus \d)/m)
    .filter((text) => text.trim());
  return devices.map((text) => {
    const [, vendor, device] = /ID (\w{4}):(\w{4})/.exec(text);
    const classes = [...text.matchAll(/bInterfaceClass +(\d+)/g)].map(([, number]) => hex(number));
    return {
      vendor,
      device,
      class: hex(/bDeviceClass +(\d+)/.exec(text)[1]),
      interfaceClasses: [...new Set(classes)],
    };
  });
}

/** Every block device at the top of lsblk's tree. nvme-cli says how an NVMe disk is attached. */
export async function lsblk(guest) {
  const columns = 'name,type,size,model,rota,rm,zoned,dax,mountpoints';
  const { blockdevices } = await guest.json(`lsblk --json --bytes --output ${columns}`);
  const { Devices: hosts } = await guest.json('nvme list --verbose --output-format json');
  // It may list one subsystem several times, each with some of its controllers.
  const subsystems = hosts.flatMap((host) => host.Subsystems);
  const transportsOf = (disk) => {
    const owner = subsystems.find((subsystem) =>
      [subsystem, ...subsystem.Controllers].some(({ Namespaces }) =>
        Namespaces.some(({ NameSpace }) => NameSpace === disk),
      ),
    );
    return subsystems
      .filter(({ Subsystem }) => Subsystem === owner?.Subsystem)
      .flatMap(({ Controllers }) => Controllers.map(({ Transport }) => Transport));
  };
  return blockdevices.map((device) => ({
    name: device.name,
    type: device.type,
    sizeBytes: device.size,
    model: device.model?.trim(),
    rotational: device.rota,
    removable: device.rm,
    zoned: device.zoned,
    dax: device.dax,
    inUse: device.mountpoints.some(Boolean) || 'children' in device,
    transports: transportsOf(device.name),
  }));
}

export async function ipLink(guest) {
  const links = await guest.json('ip -json -details link');
  const described = [];
  for (const { ifname: name, mtu, operstate, master, linkinfo, link_type: type } of links) {
    const ethtool = await guest.run(`ethtool ${name}; ethtool --driver ${name} || true`);
    const { driver, Speed, 'Link detected': hasLink } = fields(ethtool);
    const kind = type === 'loopback' ? type : linkinfo?.info_kind;
    described.push({
      name,
      mtu,
      state: operstate.toLowerCase(),
      speedMbps: (hasLink === 'yes' && Number.parseInt(Speed)) || 0,
      driver,
      master,
      kind,
      vlanId: linkinfo?.info_data?.id,
      members: [
        ...links.filter((link) => link.master === name).map((link) => link.ifname),
        ...links.filter((link) => link.ifname === name).flatMap(({ link }) => link ?? []),
      ],
    });
  }
  return described;
}

export async function lscpu(guest) {
  const summary = fields(await guest.run('lscpu'));
  const { cpus } = await guest.json('lscpu --json --online --extended=cpu,core,socket');
  const distinct = (column) => new Set(cpus.map((cpu) => cpu[column])).size;
  return {
    summary,
    flags: summary.Flags.split(' '),
    topology: {
      threads: cpus.length,
      cores: distinct('core'),
      sockets: distinct('socket'),
      smt: cpus.length > distinct('core'),
    },
  };
}

/** The highest level that glibc would load code for. */
export async function x86Level(guest) {
  const help = await guest.run('/lib64/ld-linux-x86-64.so.2 --help');
  return Number(/x86-64-v(\d) \(supported/.exec(help)[1]);
}

export async function free(guest) {
  const { Mem, Swap } = fields(await guest.run('free --bytes'));
  return { totalBytes: Number.parseInt(Mem), swapBytes: Number.parseInt(Swap) };
}

const DMI_KEYWORDS = {
  vendor: 'system-manufacturer',
  product: 'system-product-name',
  productFamily: 'system-family',
  productSku: 'system-sku-number',
  productVersion: 'system-version',
  biosVendor: 'bios-vendor',
  biosVersion: 'bios-version',
  biosDate: 'bios-release-date',
  boardName: 'baseboard-product-name',
  boardVendor: 'baseboard-manufacturer',
  boardVersion: 'baseboard-version',
  chassisVendor: 'chassis-manufacturer',
  chassisVersion: 'chassis-version',
};

export async function dmidecode(guest) {
  const lines = Object.entries(DMI_KEYWORDS).map(
    ([fact, keyword]) => `echo "${fact}: $(dmidecode --string ${keyword})"`,
  );
  return fields(await guest.run(lines.join('\n')));
}

/** As a shell reads the file. */
export async function osRelease(guest) {
  const variables = await guest.run(`env -i sh -ac '. /etc/os-release; /busybox/env -u PWD'`);
  return fields(variables, /^(\w+)=(.*)$/gm);
}

export async function lsmod(guest) {
  return (await guest.run('lsmod')).match(/^\S+/gm).slice(1);
}

export async function runningServices(guest) {
  const units = await guest.json('systemctl --type service --state running --output json');
  return units.map(({ unit }) => unit.replace(/\.service$/, ''));
}
