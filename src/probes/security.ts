import type { HostFiles } from '../host/files.js';
import { confidentialReaders } from './confidential.js';
import type { Probe } from './probe.js';
import { ifTrue, isOn, listInSys, readFacts, readInteger, requireSys } from './sysfs.js';

const SECURE_BOOT = '/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c';

type Switch = 'apparmor' | 'fips' | 'secureBoot' | 'sev' | 'sevEs' | 'sevSnp' | 'tdx' | 'sgx';

export interface SecurityFacts extends Record<Switch, boolean | null> {
  selinux: string | null | undefined;
  tpmVersion: number | null | undefined;
  sevKeys: number | null | undefined;
  sevEsKeys: number | null | undefined;
  tdxKeys: number | null | undefined;
  sgxBytes: number | null | undefined;
  secureExecution: boolean | null;
}

export const security: Probe<SecurityFacts> = {
  name: 'security',
  doc: "The host's security features, including [confidential computing](sources.md#confidential-computing). The agent reads `/sys` and `/proc/sys/crypto`. If a security module such as SELinux denies the agent a file, the value from that file is unknown.",
  facts: {
    selinux: [
      'string',
      "SELinux's mode, `enforcing` or `permissive`. It is empty when SELinux is off",
    ],
    apparmor: ['bool', 'AppArmor is on'],
    fips: ['bool', 'The kernel is in FIPS mode'],
    secureBoot: ['bool', 'UEFI Secure Boot is on'],
    tpmVersion: ['int', "The TPM's major version, 1 or 2. It is 0 if the host has no TPM"],
    sev: ['bool', 'The host can run AMD SEV guests'],
    sevEs: ['bool', 'The host can run AMD SEV-ES guests'],
    sevSnp: ['bool', 'The host can run AMD SEV-SNP guests'],
    tdx: ['bool', 'The host can run Intel TDX guests'],
    sgx: ['bool', 'Intel SGX enclaves can run'],
    sevKeys: ['int', 'The number of SEV guests that can run at once'],
    sevEsKeys: [
      'int',
      'The number of SEV-ES and SEV-SNP guests that can run at once, taken together',
    ],
    tdxKeys: ['int', 'The number of TDX guests that can run at once'],
    sgxBytes: ['int', 'The memory for SGX enclaves. It is unknown before Linux 5.17'],
    secureExecution: ['bool', 'The host can run IBM Secure Execution guests'],
  },
  added: ['sevKeys', 'sevEsKeys', 'tdxKeys', 'sgxBytes', 'secureExecution'],
  labels: [
    {
      key: 'security.selinux',
      example: 'enforcing',
      doc: "SELinux's mode, `enforcing` or `permissive`. There is no label when SELinux is off",
      fact: 'selinux',
    },
    {
      key: 'security.apparmor',
      example: 'true',
      doc: 'AppArmor is on',
      fact: 'apparmor',
      value: (f) => ifTrue(f.apparmor),
    },
    {
      key: 'security.fips',
      example: 'true',
      doc: 'The kernel is in FIPS mode',
      fact: 'fips',
      value: (f) => ifTrue(f.fips),
    },
    {
      key: 'security.secure-boot',
      example: 'true',
      doc: 'UEFI Secure Boot is on',
      fact: 'secureBoot',
      value: (f) => ifTrue(f.secureBoot),
    },
    {
      key: 'security.tpm',
      example: '2',
      doc: "The TPM's major version",
      fact: 'tpmVersion',
    },
    {
      key: 'security.sev',
      example: 'true',
      doc: 'The host can run AMD SEV guests',
      fact: 'sev',
      value: (f) => ifTrue(f.sev),
    },
    {
      key: 'security.sev-snp',
      example: 'true',
      doc: 'The host can run AMD SEV-SNP guests',
      fact: 'sevSnp',
      value: (f) => ifTrue(f.sevSnp),
    },
    {
      key: 'security.tdx',
      example: 'true',
      doc: 'The host can run Intel TDX guests',
      fact: 'tdx',
      value: (f) => ifTrue(f.tdx),
    },
    {
      key: 'security.sgx',
      example: 'true',
      doc: 'Intel SGX enclaves can run',
      fact: 'sgx',
      value: (f) => ifTrue(f.sgx),
    },
  ],
  read(input) {
    const { files } = input.host;
    requireSys(files);
    const setAtBoot = (file: string) =>
      input.remember(file, () => files.has(file) && isOn(files, file));
    return readFacts(files, {
      apparmor: () => setAtBoot('/sys/module/apparmor/parameters/enabled'),
      fips: () => (files.exists('/proc/sys') ? setAtBoot('/proc/sys/crypto/fips_enabled') : null),
      // Each read of the variable calls the firmware.
      secureBoot: () =>
        input.remember(SECURE_BOOT, () => readSecureBoot(files)) ??
        (mayHideVariables(files) ? null : false),
      selinux: () => readSelinux(files),
      tpmVersion: () => readTpmVersion(files),
      ...confidentialReaders(input),
    });
  },
};

function readSelinux(files: HostFiles): string | null | undefined {
  const file = '/sys/fs/selinux/enforce';
  if (files.has(file)) return isOn(files, file) ? 'enforcing' : 'permissive';
  // The mount point is empty when SELinux is off, and also when /sys came without its own mounts.
  const isHidden = files.exists('/sys/fs/selinux') && !files.list('/sys/fs/cgroup')?.length;
  return isHidden ? null : undefined;
}

function readSecureBoot(files: HostFiles): boolean | null {
  // Four bytes of attributes come first.
  const bytes = files.readBytes(SECURE_BOOT, 1024);
  return bytes && bytes.length > 4 ? bytes[4] === 1 : null;
}

function mayHideVariables(files: HostFiles): boolean {
  if (!files.exists('/sys/firmware/efi')) return files.list('/sys/firmware')?.length === 0;
  return files.has(SECURE_BOOT) || !files.list('/sys/firmware/efi/efivars')?.length;
}

function readTpmVersion(files: HostFiles): number | null | undefined {
  if (!files.has('/sys/class/tpm/tpm0')) return undefined;
  // Before Linux 5.6 only the resource manager, which needs version 2, gives it away.
  const version = readInteger(files, '/sys/class/tpm/tpm0/tpm_version_major');
  return version ?? (listInSys(files, '/sys/class/tpmrm').length > 0 ? 2 : null);
}
