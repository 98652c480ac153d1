import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Stage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { BUNDLES_FILE, type Bundle, chunksInUse } from './parts.ts';
import type { DeckardQueueProps } from './props.ts';

/** This file is two folders down both as source and as built. */
const BUILT = fileURLToPath(new URL('../../dist/functions/', import.meta.url));

/** Gathers what one function needs, in the app's output. The package holds each chunk only once. */
export function codeOf(scope: Construct, entry: string, props: DeckardQueueProps): Code {
  const list = join(BUILT, BUNDLES_FILE);
  if (!existsSync(list)) throw new Error(`${list} is missing: run "npm run build"`);
  const bundle: Bundle = JSON.parse(readFileSync(list, 'utf8'))[entry];
  const folder = join((Stage.of(scope) as Stage).outdir, 'deckard', scope.node.addr);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(BUILT, bundle.entry), join(folder, 'index.mjs'));
  for (const chunk of chunksInUse(bundle, props, entry))
    copyFileSync(join(BUILT, chunk), join(folder, chunk));
  return Code.fromAsset(folder);
}
