import { SettingsError } from '#runtime';
import { serve } from './serve.ts';

await serve().catch((error: unknown) => {
  if (!(error instanceof SettingsError)) throw error;
  console.error(`deckard: ${error.message}`);
  process.exitCode = 1;
});
