import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** A throwaway certificate authority. Each certificate comes as `certFile` and `keyFile`. */
export function createAuthority(directory) {
  let serial = 0;
  const create = (subject, args) => {
    const [certFile, keyFile] = ['crt', 'key'].map((end) =>
      path.join(directory, `${serial}.${end}`),
    );
    serial++;
    const key = [
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-keyout',
      keyFile,
    ];
    execFileSync(
      'openssl',
      ['req', '-x509', '-days', '2', ...key, '-subj', subject, '-out', certFile, ...args],
      { stdio: 'pipe' },
    );
    return {
      certFile,
      keyFile,
      pem: fs.readFileSync(certFile, 'utf8') + fs.readFileSync(keyFile, 'utf8'),
    };
  };
  const root = create('/CN=test-ca', []);
  const signed = [
    '-CA',
    root.certFile,
    '-CAkey',
    root.keyFile,
    '-addext',
    'basicConstraints=CA:FALSE',
  ];
  return {
    certFile: root.certFile,
    keyFile: root.keyFile,
    issue: (subject, names?) =>
      create(subject, names ? [...signed, '-addext', `subjectAltName=${names}`] : signed),
  };
}
