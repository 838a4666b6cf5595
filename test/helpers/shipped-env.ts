// The settings for memory with which the image and the systemd unit start the agent.
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from './paths.js';

function settingsIn(file, prefix): Record<string, string> {
  const lines = fs
    .readFileSync(path.join(PROJECT, file), 'utf8')
    .matchAll(new RegExp(`^${prefix}(MALLOC_\\w+|NODE_OPTIONS)="?([^"\\n]*)`, 'gm'));
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}

export const IMAGE_ENV = settingsIn('daemonset/Dockerfile', 'ENV ');
export const UNIT_ENV = settingsIn('systemd/hostcaps.service', 'Environment=');
