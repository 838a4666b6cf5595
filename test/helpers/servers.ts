import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';

/** Listens on a loopback port, or on a Unix socket, until the test ends. */
export async function listen(t, server, socketPath?) {
  const sockets = new Set<net.Socket>();
  server.on('connection', (socket) => sockets.add(socket));
  const close = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  t.teardown(close);
  await once(server.listen(socketPath ?? { host: '127.0.0.1', port: 0 }), 'listening');
  return { port: server.address().port, close };
}

/** An HTTP server that records its requests. Assign to `handle` to change how it answers. */
export async function startHttpServer(t, handle) {
  const server = { url: '', requests: [], handle };
  const { port } = await listen(
    t,
    http.createServer((request, response) => {
      const { method, url, headers } = request;
      server.requests.push({ method, url, headers, time: performance.now() });
      server.handle(request, response);
    }),
  );
  server.url = `http://127.0.0.1:${port}`;
  return server;
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as net.AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
