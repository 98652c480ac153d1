/** Appends a prefix's dead letters to a JSON Lines file, and frees their storage. */
import { open } from 'node:fs/promises';
import { Deckard } from '#client';

const [queuePrefix, path] = process.argv.slice(2);
if (!queuePrefix || !path) {
  console.error('Usage: DECKARD_URL=... node --import tsx examples/archiver/main.ts PREFIX FILE');
  process.exit(2);
}

const file = await open(path, 'a');
console.log(`Archiving the dead letters of ${queuePrefix}`);
const summary = await new Deckard().readDeadLetters(
  { queuePrefix, reader: 'archiver', cleanConsumed: true, waitForLease: true, leaseMs: 15_000 },
  async (entry) => {
    await file.appendFile(`${JSON.stringify(entry)}\n`);
    // Once this handler returns, the entry may be deleted.
    await file.datasync();
  },
);
await file.close();
console.log(`Archived ${summary.handled}; ${summary.cleanedEvents} deleted`);
