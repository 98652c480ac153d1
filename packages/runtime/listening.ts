/** What the HTTP listener and the gRPC front have in common. */

/** How long a stop waits for a client that is slow to send or to read. */
export const STOP_GRACE_MS = 8000;

export const addressOf = (host: string, port: number): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;
