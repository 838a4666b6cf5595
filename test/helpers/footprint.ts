import fs from 'node:fs';

/** A process's private memory in MiB, its open files, and its CPU time so far in milliseconds. */
export function footprintOf({ pid }) {
  const read = (name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const nanoseconds = fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce((sum, thread) => sum + parseInt(read(`task/${thread}/schedstat`)), 0);
  return {
    memory: /RssAnon:\s+(\d+)/.exec(read('status'))[1] / 1024,
    files: fs.readdirSync(`/proc/${pid}/fd`).length,
    cpu: nanoseconds / 1e6,
  };
}
