import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ServerCredentials } from '@grpc/grpc-js';
import { type GrpcSettings, SettingsError, TLS_VARIABLES } from '#runtime';

/** Each file is checked here, since TLS would only fail every handshake, or fail without naming the file. */
export function credentialsOf({ tls }: GrpcSettings): ServerCredentials {
  if (!tls) return ServerCredentials.createInsecure();
  const pairs = tls.pairs.map(({ certificate, key }) => {
    const [cert_chain, leaf] = read(TLS_VARIABLES.certificates, certificate, toCertificate);
    const [private_key, parsedKey] = read(TLS_VARIABLES.keys, key, createPrivateKey);
    if (!leaf.checkPrivateKey(parsedKey))
      throw new SettingsError(`${TLS_VARIABLES.keys}: ${key} is not the key of ${certificate}`);
    return { cert_chain, private_key };
  });
  const authorities = tls.clientAuthorities.map(
    (path) => read(TLS_VARIABLES.clientAuthorities, path, toCertificate)[0],
  );
  const isMutual = authorities.length > 0;
  return ServerCredentials.createSsl(
    isMutual ? Buffer.from(authorities.join('\n')) : null,
    pairs,
    isMutual,
  );
}

const toCertificate = (pem: string): X509Certificate => new X509Certificate(pem);

function read<Parsed>(
  variable: string,
  path: string,
  parse: (pem: string) => Parsed,
): [Buffer, Parsed] {
  try {
    const bytes = readFileSync(path);
    return [bytes, parse(bytes.toString())];
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // The path is not quoted, since the variable may hold a key itself by mistake.
    throw new SettingsError(`${variable} names a file that cannot be read as PEM (${code})`);
  }
}
