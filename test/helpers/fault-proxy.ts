import fs from 'node:fs';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { createAuthority } from './certificates.js';
import { kubeletCertificate } from './identities.js';
import { temporaryDirectory, temporaryFile } from './paths.js';
import { listen } from './servers.js';

/**
 * Stands between one agent and the real API server. Assign to `fault` to step in: it gets the
 * request, the response and `forward`, which passes the server's reply to its argument or on.
 */
export function createFaultProxy(t) {
  const server = https.createServer();
  const caFile = temporaryFile(t, '', 'ca.crt');
  const proxy = {
    requests: [],
    fault: undefined,
    dropConnections: () => server.closeAllConnections(),
    rotateAuthority() {
      const authority = createAuthority(temporaryDirectory(t));
      const { pem } = authority.issue('/CN=proxy', 'IP:127.0.0.1');
      server.setSecureContext({ cert: pem, key: pem });
      return { trust: () => fs.copyFileSync(authority.certFile, caFile) };
    },
    /** For `setUp`: a kubeconfig that leads through the proxy. */
    identity: async (cluster, name) => {
      const { pem } = kubeletCertificate(cluster, name);
      const tls = { ca: fs.readFileSync(cluster.authority.certFile), cert: pem, key: pem };
      server.on('request', (request, response) => {
        const { method, url, headers } = request;
        const verb = url.includes('watch=') ? 'WATCH' : method;
        proxy.requests.push({ verb, time: performance.now() });
        const relay = (reply) => pipeline(reply, begin(response, reply), () => {});
        const forward = (onReply = relay) => {
          const { authorization: _, ...passed } = headers;
          const options = { method, headers: passed, agent: false, ...tls };
          const upstream = https.request(cluster.url + url, options, onReply);
          upstream.on('error', () => response.destroy());
          response.on('close', () => upstream.destroy());
          request.pipe(upstream);
        };
        if (proxy.fault) proxy.fault({ verb, response, forward });
        else forward();
      });
      proxy.rotateAuthority().trust();
      const { port } = await listen(t, server);
      const fields = { server: `https://127.0.0.1:${port}`, 'certificate-authority': caFile };
      return cluster.kubeconfig(`proxied-${name}`, { token: 'unused' }, fields);
    },
  };
  return proxy;
}

/** Sends a reply's status and type, and none of its body. */
export function begin(response, reply) {
  response.writeHead(reply.statusCode, { 'content-type': reply.headers['content-type'] });
  response.flushHeaders();
  return response;
}
