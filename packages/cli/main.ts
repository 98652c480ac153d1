#!/usr/bin/env node
import { run } from './program.ts';

// As with `deckard queues | head`: whoever was reading has had enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : 1),
);

process.exitCode = await run(process.argv.slice(2));
