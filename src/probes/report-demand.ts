/** What a report holds only if the config reads it. */
export const NOT_FOR_REPORTS: {
  probes: readonly string[];
  facts: Readonly<Record<string, readonly string[]>>;
} = {
  // The first two cost much to read, and the others read only what a rule names.
  probes: ['kconfig', 'inventory', 'sysctl', 'paths'],
  // These describe pods more than the host.
  facts: { network: ['functionLinks'], storage: ['blockDevices'] },
};
