// The few calls by which files are read. Their results are plain data, so another process can make them.
import fs from 'node:fs';
import { readBounded } from './read-bounded.js';

// Without O_NONBLOCK, opening a named pipe would stop the whole process.
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY;

/** Set for the process that makes these calls on remote mounts. */
export const READER_VARIABLE = 'HOSTCAPS_IS_READER';

export interface FileInfo {
  inode: number;
  size: number;
  isDirectory: boolean;
  isLink: boolean;
}

export const SYSTEM_CALLS = {
  lstat: (file: string) => infoOf(fs.lstatSync(file, { throwIfNoEntry: false })),
  stat: (file: string) => infoOf(fs.statSync(file, { throwIfNoEntry: false })),
  modifiedAt: (entry: string) => fs.lstatSync(entry, { throwIfNoEntry: false })?.mtimeMs,
  fileSystemType: (file: string) => fs.statfsSync(file).type,
  readlink: (link: string) => fs.readlinkSync(link),
  readdir: (directory: string) => fs.readdirSync(directory),
  read: (file: string, limit = 0) => readBounded(openRegular(file), limit),
  readStart(file: string, length = 0): Buffer {
    const [descriptor, bytes] = [openRegular(file), Buffer.alloc(length)];
    try {
      return bytes.subarray(0, fs.readSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
  },
};

export type CallName = keyof typeof SYSTEM_CALLS;
export type Call = [name: CallName, file: string, limit?: number];
export type CallResult = { value: unknown } | { error: { message: string; code?: string } };

function openRegular(file: string): number {
  const descriptor = fs.openSync(file, READ_FLAGS);
  if (fs.fstatSync(descriptor).isFile()) return descriptor;
  fs.closeSync(descriptor);
  throw new Error('not a regular file');
}

function infoOf(stats: fs.Stats | undefined): FileInfo | undefined {
  return (
    stats && {
      inode: stats.ino,
      size: stats.size,
      isDirectory: stats.isDirectory(),
      isLink: stats.isSymbolicLink(),
    }
  );
}
