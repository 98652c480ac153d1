import { closeContext, environmentWith, readServerSettings } from '#runtime';
import { openAuditingContext } from '#runtime/audit';
import { startServer } from './server.ts';

/** Runs the local server until SIGINT or SIGTERM. `overrides` are variables that beat the environment's. */
export async function serve(overrides: Record<string, string> = {}): Promise<void> {
  // The listeners stay: Ctrl-C reaches this process twice, from the terminal and through npm.
  const signalled = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const settings = readServerSettings(environmentWith(overrides));
  const context = await openAuditingContext(settings);
  try {
    const server = await startServer(context, settings);
    context.log.info(`Listening on ${server.url}`, {
      cache: settings.cache.type,
      storage: settings.storage.type,
    });
    await signalled;
    await server.stop();
    context.log.info('Stopped');
  } finally {
    await closeContext(context);
  }
}
