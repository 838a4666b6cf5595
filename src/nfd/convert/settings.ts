// The settings of NFD's worker as ours.
import { messageOf } from '../../model/errors.js';
import type { NfdSettings } from '../labels.js';
import { itemsOf, pairsOf, scalarOf, textsOf } from './fields.js';
import type { Remarks } from './remarks.js';

const SOURCES = 'cpu custom kernel local memory network pci storage system usb'.split(' ');

export interface Settings {
  interval?: string;
  nfd: Partial<Record<keyof NfdSettings, string[]>>;
  custom: unknown[];
  runsRules: boolean;
}

type Handler = (value: unknown, settings: Settings) => { note: string } | void;

const list =
  (name: keyof NfdSettings): Handler =>
  (value, { nfd }) => {
    nfd[name] = textsOf(value, 'it');
  };

const onlyIfUnset =
  (why: string): Handler =>
  (value) => {
    if (value) throw new Error(why);
  };

const unneeded: Handler = () => ({ note: 'it changes no label, and is left out' });

/** A list may hold `all`, and `-name` to take a source out again. */
function sourcesLeftOut(value: unknown): string[] {
  const enabled = new Set<string>();
  for (const name of textsOf(value, 'it')) {
    if (name.startsWith('-')) enabled.delete(name.slice(1));
    else for (const each of name === 'all' ? SOURCES : [name]) enabled.add(each);
  }
  return SOURCES.filter((name) => !enabled.has(name));
}

const labelSources: Handler = (value, settings) => {
  const leftOut = sourcesLeftOut(value);
  settings.runsRules = !leftOut.includes('custom');
  if (leftOut.length > 0)
    throw new Error(`hostcaps also publishes NFD's built-in labels of ${leftOut.join(', ')}`);
};

/** By their paths in lower case. A handler throws for what it cannot carry over. */
const HANDLERS = new Map(
  Object.entries<Handler>({
    'core.sleepInterval'(value, settings) {
      if (typeof value !== 'string' || /^(-|0\D*$)/.test(value))
        throw new Error('expected a duration above zero, such as 60s. For one run, use --once');
      settings.interval = value;
    },
    'core.labelSources': labelSources,
    'core.sources': labelSources,
    'core.featureSources'(value) {
      const leftOut = sourcesLeftOut(value).filter((name) => name !== 'custom');
      if (leftOut.length > 0)
        throw new Error(`hostcaps still reads ${leftOut.join(', ')}. See probes.disable`);
    },
    'core.labelWhiteList': (value, settings) =>
      onlyIfUnset('hostcaps also publishes the labels that do not match it')(
        scalarOf(value, 'it'),
        settings,
      ),
    'core.noPublish': onlyIfUnset('hostcaps will publish. To see what, use --dry-run'),
    'core.noOwnerRefs': unneeded,
    'core.klog': unneeded,
    'sources.cpu.cpuid.attributeWhitelist': list('onlyCpuFlags'),
    'sources.cpu.cpuid.attributeBlacklist': list('hiddenCpuFlags'),
    'sources.kernel.configOpts': list('kernelOptions'),
    'sources.kernel.kconfigFile': onlyIfUnset('hostcaps looks only in the usual places'),
    'sources.local.hooksEnabled': onlyIfUnset('hostcaps runs no hooks. Write feature files'),
    'sources.pci.deviceClassWhitelist': list('pciClasses'),
    'sources.pci.deviceLabelFields': list('pciFields'),
    'sources.usb.deviceClassWhitelist': list('usbClasses'),
    'sources.usb.deviceLabelFields': list('usbFields'),
    'sources.custom'(value, settings) {
      settings.custom = itemsOf(value, 'it');
    },
  }).map(([path, handler]) => [path.toLowerCase(), handler]),
);

export function convertSettings(config: unknown, place: string, remarks: Remarks): Settings {
  // Our own default adds network devices.
  const nfd = { pciClasses: ['03', '0b40', '12'] };
  const settings: Settings = { nfd, custom: [], runsRules: true };
  const visit = (value: unknown, path: string[]) => {
    const [name, where] = [path.join('.').toLowerCase(), `${place}: ${path.join('.')}`];
    if (value === null) return;
    try {
      const handler = HANDLERS.get(name);
      const isSection = !name || [...HANDLERS.keys()].some((each) => each.startsWith(`${name}.`));
      if (!handler && !isSection) throw new Error('there is no such setting');
      const { note } = handler?.(value, settings) ?? {};
      if (note) remarks.note(where, note);
      if (isSection)
        for (const [key, member] of pairsOf(value, 'it')) visit(member, [...path, key]);
    } catch (error) {
      remarks.lose(where, messageOf(error));
    }
  };
  visit(config, []);
  return settings;
}
