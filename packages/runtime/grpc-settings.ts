import { isLoopback } from './loopback.ts';
import { type Environment, missing, SettingsError, Variables } from './variables.ts';

export interface GrpcSettings {
  host: string;
  port: number;
  maxRequestBytes: number;
  /** What callers must send, if anything. */
  token: string | undefined;
  tls: TlsFiles | undefined;
}

interface TlsFiles {
  pairs: { certificate: string; key: string }[];
  /** If there are any, each caller needs a certificate from one of them. */
  clientAuthorities: string[];
}

/** Deckard's own names. */
export const TLS_VARIABLES = {
  certificates: 'DECKARD_TLS_SERVER_CERT_FILE_PATHS',
  keys: 'DECKARD_TLS_SERVER_KEY_FILE_PATHS',
  clientAuthorities: 'DECKARD_TLS_CLIENT_CERT_FILE_PATHS',
  clientAuth: 'DECKARD_TLS_CLIENT_AUTH_TYPE',
};

const OPT_OUT = 'DECKARD_GRPC_ALLOW_UNAUTHENTICATED';

/** gRPC's usual limit. */
const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

export function readGrpcSettings(environment: Environment): GrpcSettings {
  const variables = new Variables(environment);
  const host = variables.host('DECKARD_GRPC_HOST');
  const tls = readTls(variables);
  const needsNoToken = variables.flag(OPT_OUT) || Boolean(tls?.clientAuthorities.length);
  const token = needsNoToken ? undefined : variables.token('DECKARD_AUTH_TOKEN');
  if (!(isLoopback(host) || needsNoToken || token)) {
    missing(
      `mutual TLS, DECKARD_AUTH_TOKEN or ${OPT_OUT}=true`,
      'when DECKARD_GRPC_HOST is not a loopback address',
    );
  }
  return {
    host,
    port: variables.integer('DECKARD_GRPC_PORT', 0, 65_535) ?? 8081,
    maxRequestBytes:
      variables.integer('DECKARD_GRPC_MAX_REQUEST_BYTES', 1, 2 ** 31 - 1) ?? MAX_REQUEST_BYTES,
    token,
    tls,
  };
}

function readTls(variables: Variables): TlsFiles | undefined {
  const names = TLS_VARIABLES;
  const paths = (name: string): string[] =>
    variables
      .text(name)
      ?.split(',')
      .map((path) => path.trim()) ?? [];
  const [certificates, keys] = [paths(names.certificates), paths(names.keys)];
  if (certificates.length !== keys.length)
    throw new SettingsError(`${names.keys} must name one key for each of ${names.certificates}`);

  const mode = variables.choice(names.clientAuth, ['NoClientCert', 'RequireAndVerifyClientCert']);
  const clientAuthorities = mode === 'NoClientCert' ? [] : paths(names.clientAuthorities);
  if (mode === 'RequireAndVerifyClientCert' && clientAuthorities.length === 0)
    missing(names.clientAuthorities, 'for mutual TLS');
  if (certificates.length === 0)
    return clientAuthorities.length > 0 ? missing(names.certificates, 'for mutual TLS') : undefined;
  return {
    pairs: certificates.map((certificate, index) => ({ certificate, key: keys[index] as string })),
    clientAuthorities,
  };
}
