import { Deckard } from '#client';
import { type Log, runTask } from '#core';
import type { GrpcFront } from '#grpc/front';
import {
  closeContext,
  environmentWith,
  isEmbedded,
  readServerSettings,
  type ServerSettings,
} from '#runtime';
import { openAuditingContext } from '#runtime/audit';
import { startServer } from './server.ts';
import { stopSignal } from './stop-signal.ts';

/** Runs the local server until SIGINT or SIGTERM. `overrides` are variables that beat the environment's. */
export async function serve(overrides: Record<string, string> = {}): Promise<void> {
  const signalled = stopSignal();
  const settings = readServerSettings(environmentWith(overrides));
  const context = await openAuditingContext(settings);
  try {
    // So that the first request finds every message. An engine elsewhere may be down, and is not waited for.
    if (isEmbedded(settings)) await runTask(context, 'recovery', () => true);
    const server = await startServer(context, settings);
    try {
      const front = await startFront(server.url, settings, context.log);
      if (front) context.log.info(`Serving gRPC on ${front.address}`);
      context.log.info(`Listening on ${server.url}`, {
        cache: settings.cache.type,
        storage: settings.storage.type,
        ...('folder' in settings.storage && { folder: settings.storage.folder }),
      });
      await signalled;
      await front?.stop();
    } finally {
      await server.stop();
    }
    context.log.info('Stopped');
  } finally {
    await closeContext(context);
  }
}

/** The front is a client like any other, so its calls are checked, logged and counted alike. */
async function startFront(
  url: string,
  { grpc, authToken }: ServerSettings,
  log: Log,
): Promise<GrpcFront | undefined> {
  if (!grpc) return undefined;
  const { startGrpcFront } = await import('#grpc/front');
  // Given any token, the client looks for no credentials in the environment.
  return startGrpcFront(new Deckard({ url, token: authToken ?? 'none' }), grpc, (text) =>
    log.warn(text),
  );
}
