import fs from 'node:fs';
import path from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import type { ListenAddress } from '../../agent/health/server.js';
import { LOG_LEVELS, type LogLevel } from '../../model/log.js';
import { DEFAULT_CONFIG_FILE } from '../../config/file.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { isDnsSubdomain } from '../../model/syntax.js';
import { PROVIDERS } from '../../probes/cloud/providers.js';
import { FEATURES_DIRECTORY } from '../../probes/features.js';

export interface Options {
  nodeName?: string;
  kubeconfig?: string;
  context?: string;
  config?: string;
  hostRoot: string;
  cloud: string;
  metadataUrl?: string;
  criSocket?: string;
  featuresDir?: string;
  listen?: ListenAddress;
  logLevel: LogLevel;
  logFormat: 'text' | 'json';
  /** Files that stand in for the cluster's NodeFeatureRules and NodeFeatures. */
  nfdObjects?: string[];
}

export const PRINT_FORMATS = ['table', 'json', 'yaml', 'labels', 'wide'] as const;
export const FORMATS = [...PRINT_FORMATS, 'name', 'csv'] as const;

export interface PrintOptions {
  output?: (typeof FORMATS)[number];
  inventory?: boolean;
  from?: string[];
}

/** The flags that every command shares. */
export function sharedOptions(): Option[] {
  const clouds = ['auto', 'none', ...PROVIDERS.map(({ name }) => name)];
  return [
    setting(
      '--node-name <name>',
      'the Node to work on; NODE_NAME also sets it (default for the agent: the Node that its credentials name)',
      'NODE_NAME',
    ).argParser(nodeName),
    setting(
      '--kubeconfig <file>',
      "the kubeconfig to use; KUBECONFIG also sets it (default: the pod's ServiceAccount, else ~/.kube/config)",
      'KUBECONFIG',
    ),
    setting('--context <name>', 'a context of the kubeconfig (default: its current one)'),
    setting(
      '--config <file>',
      `the agent's config file, in YAML or JSON (default: ${DEFAULT_CONFIG_FILE}, if it exists)`,
    ),
    setting('--host-root <dir>', "the folder where the host's root file system is mounted")
      .default('/')
      .argParser(directory),
    oneOf(setting('--cloud <provider>', 'the cloud whose metadata service to ask'), clouds).default(
      'auto',
    ),
    setting(
      '--metadata-url <origin>',
      "ask this address in place of the cloud's metadata service",
    ).argParser(origin),
    setting(
      '--cri-socket <path>',
      "the container runtime's socket (default: found on the host)",
    ).argParser(socketPath),
    setting(
      '--features-dir <dir>',
      `the folder of feature files, in which other programs give labels (default: ${FEATURES_DIRECTORY} on the host)`,
    ).argParser((text) => path.resolve(text)),
    setting(
      '--listen <host:port>',
      'serve /healthz, /readyz and /metrics (default: off)',
    ).argParser(listenAddress),
    oneOf(setting('--log-level <level>', 'the least severe level to log'), LOG_LEVELS).default(
      'info',
    ),
    oneOf(setting('--log-format <format>', 'the format of the log, which goes to stderr'), [
      'text',
      'json',
    ]).default('text'),
  ];
}

/** Accepts any letter case and stray spaces, as an environment file may have. */
export function oneOf(option: Option, choices: readonly string[]): Option {
  return option.choices(choices).argParser((text) => {
    const choice = text.trim().toLowerCase();
    if (!choices.includes(choice))
      throw new InvalidArgumentError(`Use one of ${choices.join(', ')}.`);
    return choice;
  });
}

/** A flag with its HOSTCAPS_* variable. An empty variable counts as unset. */
function setting(flags: string, description: string, commonVariable?: string): Option {
  const option = new Option(flags, description);
  const variable = `HOSTCAPS_${option.name().toUpperCase().replaceAll('-', '_')}`;
  const isSet = (name: string | undefined): name is string =>
    Boolean(name && process.env[name]?.trim());
  if (!isSet(variable)) delete process.env[variable];
  return option.env(!isSet(variable) && isSet(commonVariable) ? commonVariable : variable);
}

const NODE_PREFIX = /^(nodes?|no)\//i;

export const hasNodePrefix = (argument: string) => NODE_PREFIX.test(argument);

/** An argument that names a Node, perhaps as `-o name` prints it. */
export function nodeNameOf(argument: string): string {
  try {
    return nodeName(argument.replace(NODE_PREFIX, ''));
  } catch (error) {
    throw new UsageError(`"${argument}" names no Node. ${messageOf(error)}`);
  }
}

function nodeName(text: string): string {
  if (isDnsSubdomain(text.trim())) return text.trim();
  throw new InvalidArgumentError("A Node's name has only lower-case letters, digits, '-' and '.'.");
}

function directory(text: string): string {
  if (fs.existsSync(text) && fs.statSync(text).isDirectory()) return fs.realpathSync(text);
  throw new InvalidArgumentError('It is not a directory.');
}

function origin(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError('Give a plain HTTP origin, such as http://127.0.0.1:8080.');
}

function socketPath(text: string): string {
  const file = text.trim().replace(/^unix:(\/\/)?/, '');
  if (file && !file.includes('://')) return path.resolve(file);
  throw new InvalidArgumentError('Give the path of a Unix socket.');
}

function listenAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:[\]]*)):(\d+)$/.exec(text.trim()) ?? [];
  if (Number(port) >= 1 && Number(port) <= 65535)
    return { host: bracketed ?? (plain || undefined), port: Number(port) };
  throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9753 or [::1]:9753.');
}

/** What makes `plan` exit 1. Each includes those before it. */
export const FAIL_ON = ['loss', 'risk', 'unknown'] as const;
