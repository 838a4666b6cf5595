import type { HostFiles } from '../../host/files.js';
import type { Demand } from '../demand.js';
import { readSriov } from '../pci.js';
import type { Probe } from '../probe.js';
import { ifTrue, ifWanted, listInSys, readDevices, readLinkName } from '../sysfs.js';
import {
  INTERFACES,
  listVirtual,
  readMtu,
  readSpeed,
  readState,
  sortOf,
  unlessPrivate,
} from './interfaces.js';
import { readKind, readMaster, readMembers, readVlanId } from './virtual.js';

export const RDMA_DEVICES = '/sys/class/infiniband';

interface Interface {
  name: string | null;
  mtu?: number | null;
  state?: string | null;
  speedMbps: number;
  reportedSpeed?: number | null;
}

export interface Link extends Interface {
  driver?: string | null;
  master?: string | null;
  sriovCapable: boolean | null;
  sriovTotalVfs: number;
  sriovVfs: number;
}

export interface VirtualLink extends Interface {
  kind: string;
  members: string[] | null;
  vlanId?: number | null;
}

export interface NetworkFacts {
  links: Link[];
  virtualLinks: VirtualLink[] | null;
  functionLinks: Interface[] | null;
  maxSpeedMbps: number | null | undefined;
  rdmaDevices: number;
}

const INTERFACE_FIELDS = {
  name: ['string', 'The name, such as `eth0`. A name that contains a MAC address is private'],
  mtu: ['int', 'The MTU in bytes'],
  state: ['string', "The link's state, such as `up`, `down` or `unknown`"],
  speedMbps: ['int', 'The speed in Mbit/s, or 0 if the link is down or reports none'],
  reportedSpeed: ['int', 'The speed as the driver gives it, which may be -1'],
} as const;

export const network: Probe<NetworkFacts> = {
  name: 'network',
  doc: `The [network interfaces](hardware.md#network-interfaces). The agent reads \`${INTERFACES}\` and \`${RDMA_DEVICES}\`.`,
  facts: {
    links: [
      'list',
      'Each physical interface',
      {
        ...INTERFACE_FIELDS,
        driver: ['string', 'The driver, such as `mlx5_core`'],
        master: ['string', 'The bond or bridge that the interface belongs to'],
        sriovCapable: [
          'bool',
          'The card has SR-IOV, even if the firmware allows no virtual function',
        ],
        sriovTotalVfs: ['int', 'The most virtual functions that the card can have'],
        sriovVfs: ['int', 'The number of virtual functions that the card has now'],
      },
    ],
    virtualLinks: [
      'list',
      'Each interface with no device behind it, except the interfaces of pods',
      {
        ...INTERFACE_FIELDS,
        kind: [
          'string',
          'The kind, such as `bond`, `vlan`, `bridge`, `wireguard`, `tun`, `loopback` or `other`',
        ],
        members: ['list', "The names of a bond's or a bridge's ports, or of a VLAN's parent"],
        vlanId: ['int', "A VLAN's id. It is unknown unless the agent runs as root"],
      },
    ],
    functionLinks: [
      'list',
      'Each SR-IOV virtual function that no pod has taken. The list changes as pods come and go',
      INTERFACE_FIELDS,
    ],
    maxSpeedMbps: ['int', 'The speed of the fastest physical link, in Mbit/s'],
    rdmaDevices: ['int', 'The number of InfiniBand, RoCE and iWARP devices'],
  },
  added: [
    'virtualLinks',
    'functionLinks',
    ...['name', 'mtu', 'state', 'reportedSpeed', 'driver', 'master', 'sriovCapable'].map(
      (field) => `links.${field}`,
    ),
  ],
  labels: [
    {
      key: 'network.max-speed-mbps',
      example: '25000',
      doc: 'The speed of the fastest physical link, in Mbit/s. It is unknown while no link reports a speed',
      fact: 'maxSpeedMbps',
    },
    {
      key: 'network.rdma',
      example: 'true',
      doc: 'The host has an RDMA device',
      fact: 'rdmaDevices',
      value: (f) => ifTrue(f.rdmaDevices > 0),
    },
  ],
  read({ host: { files }, demand }) {
    const virtual = listVirtual(files);
    const each = <T>(sort: ReturnType<typeof sortOf>, read: (name: string) => T | undefined) =>
      readDevices(files, INTERFACES, (_, name) =>
        sortOf(files, name, virtual) === sort ? read(name) : undefined,
      );
    const links = each('physical', (name) => readLink(files, name, demand));
    return {
      links,
      virtualLinks: ifWanted(demand.wants('virtualLinks'), () =>
        each('virtual', (name) => readVirtualLink(files, name, demand)),
      ),
      functionLinks: ifWanted(demand.wants('functionLinks'), () =>
        each('function', (name) => readInterface(files, name, demand.names('functionLinks.name'))),
      ),
      maxSpeedMbps:
        links.length > 0 ? Math.max(...links.map((link) => link.speedMbps)) || null : undefined,
      rdmaDevices: files.about('rdmaDevices', () => listInSys(files, RDMA_DEVICES)).length,
    };
  },
};

function readLink(files: HostFiles, name: string, demand: Demand): Link {
  const path = `${INTERFACES}/${name}`;
  const field = <T>(key: keyof Link, read: () => T) => ifWanted(demand.wants(`links.${key}`), read);
  return {
    name: field('name', () => unlessPrivate(name, demand.names('links.name'))),
    mtu: field('mtu', () => readMtu(files, path)),
    state: field('state', () => readState(files, path)),
    ...files.about('maxSpeedMbps', () => readSpeed(files, path)),
    driver: field('driver', () => readLinkName(files, `${path}/device/driver`)),
    master: field('master', () => readMaster(files, path)),
    ...readSriov(files, `${path}/device`),
  };
}

function readVirtualLink(files: HostFiles, name: string, demand: Demand): VirtualLink | undefined {
  const kind = readKind(files, name);
  if (!kind) return undefined;
  const readOwnMembers = () => {
    const members = readMembers(files, name).filter((member) => readKind(files, member));
    const isNamed = demand.names('virtualLinks.members');
    return members.every((member) => unlessPrivate(member, isNamed)) ? members : null;
  };
  return {
    ...readInterface(files, name, demand.names('virtualLinks.name')),
    kind,
    members: ifWanted(demand.wants('virtualLinks.members'), readOwnMembers),
    vlanId: ifWanted(demand.wants('virtualLinks.vlanId'), () =>
      kind === 'vlan' ? readVlanId(files, name) : undefined,
    ),
  };
}

function readInterface(files: HostFiles, name: string, isNamed: boolean): Interface {
  const path = `${INTERFACES}/${name}`;
  return {
    name: unlessPrivate(name, isNamed),
    mtu: readMtu(files, path),
    state: readState(files, path),
    ...readSpeed(files, path),
  };
}
