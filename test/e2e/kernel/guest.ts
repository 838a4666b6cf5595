import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { temporaryDirectory } from '../../helpers/paths.js';
import { startProcess } from '../../helpers/processes.js';
import { listen } from '../../helpers/servers.js';
import { eventually } from '../../helpers/wait.js';
import { MACHINES, PRIVATE_PARAMETER, sharedHardware } from './machines.js';
import { bootFiles } from './system.js';

/** For anything that the guest does. Emulation on a busy machine is very slow. */
export const PATIENCE = 360_000;

const PARAMETERS = `quiet panic=-1 nosoftlockup nvme_core.io_timeout=240 example.bare example.value=${PRIVATE_PARAMETER} example.quoted="two words"`;

export function requireEmptyNetwork() {
  const hasRoutes = fs.readFileSync('/proc/net/route', 'utf8').trim().includes('\n');
  if (hasRoutes || !process.env.EMPTY_NETWORK)
    throw new Error('Run this through npm run test:e2e, which isolates it.');
}

/** Boots a machine under emulation. It ends with `t`. */
export async function bootGuest(t, arch) {
  requireEmptyNetwork();
  const directory = temporaryDirectory(t);
  const [shellSocket, monitorSocket] = ['shell', 'monitor'].map((name) => `${directory}/${name}`);
  const newDisk = (name, mib) => {
    fs.writeFileSync(`${directory}/${name}`, Buffer.alloc(mib * 2 ** 20));
    return `${directory}/${name}`;
  };
  const { kernel, initrd } = await bootFiles(t, arch);
  const machine = MACHINES[arch];
  const [shell, monitor] = [await openLine(t, shellSocket), await openLine(t, monitorSocket)];
  const qemu = startProcess(
    t,
    machine.qemu,
    [
      ['-accel', 'tcg', '-nodefaults', '-no-reboot', '-display', 'none', '-serial', 'stdio'],
      ['-kernel', kernel, '-initrd', initrd, '-append', `${machine.parameters} ${PARAMETERS}`],
      machine.hasTpm ? await startTpm(t) : [],
      machine.hardware,
      sharedHardware(newDisk),
      ['-chardev', `socket,id=shell,path=${shellSocket}`, '-qmp', `unix:${monitorSocket}`],
      ['-device', 'virtio-serial-pci,bus=pcie.0,addr=7', '-device', 'virtserialport,chardev=shell'],
    ].flat(),
  );

  /** Rejects, with the console's last words, if QEMU ends or the answer takes too long. */
  async function answer(line, question) {
    const late = once(AbortSignal.timeout(PATIENCE), 'abort');
    const text = await Promise.race([line.read(), qemu.exited, late]);
    if (typeof text === 'string') return text;
    // A late answer would be taken for the next one.
    await qemu.stop();
    throw new Error(`No answer to: ${question}\n${qemu.stderr}\n${qemu.stdout.slice(-4000)}`);
  }

  const guest = {
    arch,
    /** Runs a shell script as root, and resolves to its output. One runs at a time. */
    async run(script) {
      await shell.write(Buffer.from(script).toString('base64'));
      const [code, ...streams] = (await answer(shell, script)).split(' ');
      const [stdout, stderr] = streams.map((text) => Buffer.from(text, 'base64').toString());
      if (code !== '0') throw new Error(`The guest exited ${code} from: ${script}\n${stderr}`);
      return stdout.trimEnd();
    },
    json: async (script) => JSON.parse(await guest.run(script)),
    write: (file, text) =>
      guest.run(`mkdir -p ${path.dirname(file)}; cat >${file} <<'END'\n${text}\nEND`),
    /** Waits until a script succeeds. */
    until: (script) => guest.run(`until ${script}; do sleep 0.2; done`),
    /** Gives a function that says how long any of QEMU's threads has since waited for a processor. */
    timeStalls() {
      const start = waitsOf(qemu.pid);
      return () => {
        const waits = [...waitsOf(qemu.pid)].map(([thread, ms]) => ms - (start.get(thread) ?? 0));
        return Math.max(0, ...waits);
      };
    },
    /** Sends a command to QEMU's monitor. */
    async qmp(execute, args = {}) {
      await monitor.write(JSON.stringify({ execute, arguments: args }));
      for (;;) {
        const reply = JSON.parse(await answer(monitor, execute));
        if (reply.error) throw new Error(`${execute}: ${reply.error.desc}`);
        if (reply.return) return reply.return;
      }
    },
  };
  await answer(shell, 'booting');
  await guest.qmp('qmp_capabilities');
  return guest;
}

/** In milliseconds, for each thread. */
function waitsOf(pid) {
  const waits = new Map();
  for (const thread of fs.readdirSync(`/proc/${pid}/task`)) {
    try {
      const counts = fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ');
      waits.set(thread, Number(counts[1]) / 1e6);
    } catch {
      // The thread has ended, or this kernel keeps no such count.
    }
  }
  return waits;
}

/** Resolves to the arguments that connect QEMU to it. */
async function startTpm(t) {
  const directory = temporaryDirectory(t);
  const socket = path.join(directory, 'socket');
  const flags = ['--tpmstate', `dir=${directory}`, '--ctrl', `type=unixio,path=${socket}`];
  startProcess(t, 'swtpm', ['socket', '--tpm2', ...flags]);
  await eventually(() => fs.existsSync(socket), { timeout: PATIENCE });
  return ['-chardev', `socket,id=tpm,path=${socket}`, '-tpmdev', 'emulator,id=tpm,chardev=tpm'];
}

/** A Unix socket for QEMU to connect to, which carries lines of text. */
async function openLine(t, socketPath) {
  const server = net.createServer();
  const connected = once(server, 'connection').then(([socket]) => {
    const reader = createInterface(socket).on('error', () => {});
    return { socket, lines: reader[Symbol.asyncIterator]() };
  });
  await listen(t, server, socketPath);
  return {
    read: async () => (await (await connected).lines.next()).value,
    write: async (text) => (await connected).socket.write(`${text}\n`),
  };
}
