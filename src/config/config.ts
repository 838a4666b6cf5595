import type { Labels } from '../model/entries.js';
import type { NodeClass } from '../model/node.js';
import type { Requirement } from '../model/selector.js';
import type { NfdMapping } from '../nfd/mapping.js';
import type { NfdObjects } from '../nfd/objects/objects.js';
import type { Rule } from '../rules/rule.js';

/** Settings for the Nodes that a selector matches. Its rules are among the config's. */
export interface Pool {
  name: string;
  selector: readonly Requirement[];
  labels: Labels;
  require: readonly Requirement[];
  disabledProbes: readonly string[];
}

export interface Config {
  /** Both are in milliseconds. */
  interval: number;
  removalGrace: number;
  allowRestricted: readonly string[];
  nodeClass?: NodeClass;
  require: readonly Requirement[];
  liftTaint: boolean;
  /** Keep the Node's HostReport. */
  report: boolean;
  disabledProbes: readonly string[];
  labels: Labels;
  /** Its own, and then those of each pool. */
  rules: readonly Rule[];
  pools: readonly Pool[];
  /** Set in NFD mode. */
  nfd?: NfdMapping;
  /** Set if NFD's objects are followed. */
  nfdObjects?: NfdObjects;
  /** The file has no content, as when a save has failed, so the real settings are unknown. */
  isEmpty: boolean;
  /** Why the file no longer loads. These settings are the last that did. */
  error?: string;
}

export const EMPTY_CONFIG = 'the config file is empty; write {} for no settings';

export const DEFAULT_CONFIG: Config = {
  interval: 60_000,
  removalGrace: 60_000,
  disabledProbes: [],
  labels: new Map(),
  allowRestricted: [],
  rules: [],
  pools: [],
  require: [],
  liftTaint: false,
  report: false,
  isEmpty: false,
};
