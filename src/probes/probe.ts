import type { Evidence } from '../host/evidence.js';
import type { Host } from '../host/host.js';
import type { KubeletReport } from '../model/node.js';
import type { Skipped } from '../model/skipped.js';
import type { Source } from '../model/source.js';
import type { Demand } from './demand.js';

export interface ProbeOptions {
  /** `auto`, or a provider's name. */
  cloud: string;
  criSocket: string | undefined;
  featuresDir: string | undefined;
  /** For the providers' own override variables. */
  environment: Readonly<Record<string, string | undefined>>;
}

/** What the Node knows, for the probes that ask. It is absent under `--print`. */
export interface NodeContext {
  kubelet: KubeletReport;
  /** Which of this probe's inputs answered last, if that is on record. */
  lastVia: string | undefined;
  /** This probe's keys that are published, and those that the status lists as skipped. */
  lastPublished: readonly string[];
  lastSkipped: readonly Skipped[];
  /** Every entry that the agent has published, with its value. */
  published: ReadonlyMap<string, string>;
}

export interface ProbeInput {
  host: Host;
  options: ProbeOptions;
  node: NodeContext | undefined;
  demand: Demand;
  /** Reads what cannot change only once: it gives the last reading's value for the same key. */
  remember: <T>(key: string, read: () => T) => T;
  /** Asks to be read again when a directory changes, or at a time in milliseconds since 1970. */
  readAgain: (when: { onChangeIn?: string; at?: number }) => void;
  /** The facts of the sources that the probe lists under `needs`, where they are sound. */
  factsOf: (source: string) => object | undefined;
}

type FactType<Value> = Value extends string
  ? 'string'
  : Value extends number
    ? 'int'
    : Value extends boolean
      ? 'bool'
      : Value extends readonly unknown[]
        ? 'list'
        : 'map';

/** A list of objects also describes their fields. */
export type FactDoc = readonly [
  type: 'string' | 'int' | 'bool' | 'list' | 'map',
  doc: string,
  fields?: FactDocs,
];

export type FactDocs<Facts = Record<string, unknown>> = string extends keyof Facts
  ? Readonly<Record<string, FactDoc>>
  : {
      readonly [Name in keyof Facts]-?: readonly [
        FactType<NonNullable<Facts[Name]>>,
        string,
        FactDocs?,
      ];
    };

/** Undefined means the host has no such thing. Null means the probe cannot tell, and holds the label. */
export type LabelValue = string | number | boolean | undefined | null;

interface LabelDefinition<Facts> {
  /** Under hostcaps.dev/ unless it has a slash. */
  key: string;
  example: string;
  doc: string;
  /** The fact that it comes from, which `explain` shows with its evidence. */
  fact: object extends Required<Facts> ? string : keyof Facts & string;
}

export interface SingleLabel<Facts> extends LabelDefinition<Facts> {
  /** Needed only where the label is not simply the fact. */
  value?(facts: Facts): LabelValue;
}

/** Any number of labels. Its key ends in an upper-case word that stands for each member's name. */
export interface LabelFamily<Facts> extends LabelDefinition<Facts> {
  members(facts: Facts): [name: string, value: LabelValue][];
  /** Members that the probe will not vouch for. */
  withheld?(facts: Facts): ({ name: string } & Pick<Skipped, 'reason' | 'message'>)[];
  /** What `explain` shows for one member, in place of the whole fact and its evidence. */
  explain?(facts: Facts, member: string): { whyNot?: string; lines: string[]; subjects?: string[] };
}

export interface Probe<Facts extends object = object> {
  name: string;
  doc: string;
  facts: FactDocs<Facts>;
  /** The paths that release 0.1.0 lacked, such as `devices.driver`. Its snapshots cannot tell them. */
  added?: string[];
  /** A probe with no labels runs only when something asks for its facts. */
  labels: (SingleLabel<Facts> | LabelFamily<Facts>)[];
  /** Throws when it cannot tell. */
  read(input: ProbeInput): Facts | Promise<Facts>;
  /** Waits for the Node, and reads again when the kubelet's report changes. */
  usesNode?: boolean;
  /** One good answer serves for the life of the process. */
  readOnce?: boolean;
  /** The user chooses its paths, so they may be entries of /sys that come with no device event. */
  readsAnyPath?: boolean;
  /** Sources that are read first. They come earlier in the list. */
  needs?: string[];
  /**
   * The facts to give instead, if the change since the `earlier` ones may be passing. The agent
   * gives them for a moment at most, and commands that run once do not ask.
   */
  standIn?(
    facts: Facts,
    earlier: Facts | undefined,
    input: Pick<ProbeInput, 'node' | 'factsOf'>,
  ): Facts | undefined;
  /** Which of its several inputs gave the answer. */
  via?(facts: Facts): string | undefined;
  /** Lists that may lack items, so that rules must not rely on them. */
  incomplete?(facts: Facts): string[];
  /** For a folder of feature files: a source for each, so that each can fail by itself. */
  files?(facts: Facts, evidence: Evidence | undefined): Source[];
}

/** A failure after which some facts are known all the same. Their labels are published. */
export class ProbeError<Facts extends object = object> extends Error {
  readonly known: Facts | undefined;

  constructor(message: string, known?: Facts) {
    super(message);
    this.known = known;
  }
}

/** There is nothing to ask here. It raises no alarm, and labels are held. */
export class UnavailableError<Facts extends object = object> extends ProbeError<Facts> {}
