import { closeContext, readServerSettings, SettingsError } from '#runtime';
import { openAuditingContext } from '#runtime/audit';
import { startServer } from './server.ts';

async function main(): Promise<void> {
  // The listeners stay: Ctrl-C reaches this process twice, from the terminal and through npm.
  const signalled = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const settings = readServerSettings();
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

await main().catch((error: unknown) => {
  if (!(error instanceof SettingsError)) throw error;
  console.error(`deckard: ${error.message}`);
  process.exitCode = 1;
});
