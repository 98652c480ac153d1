/** Carries sources into a deployment, which remembers how far each has come. */
import pMap from 'p-map';
import type { Deckard } from '#client';
import { sendInBatches } from '#client/batches';
import { Bookmark, bookmarkNameOf, fingerprintOf } from './bookmark.ts';
import { type Translation, translate } from './documents.ts';
import type { Source, SourceDocument } from './source.ts';

const LIMITS_AT_ONCE = 16;
const REPORT_EVERY = 100;

export class Totals {
  /** Documents of any kind. */
  read = 0;
  messages = 0;
  limits = 0;
  /** Left alone: messages that were there, and queues that had a limit. */
  existing = 0;
  /** Sent by an earlier run. */
  doneBefore = 0;
  expired = 0;
  rejected = 0;
}

export interface TransferOptions {
  /** Undefined for a dry run. */
  deckard: Deckard | undefined;
  restart: boolean;
  totals: Totals;
  onProgress(): void;
  onRejected(rejected: SourceDocument, why: string): void;
}

type Step = Exclude<Translation, { kind: 'rejected' }> & { place?: string; fingerprint: string };

/**
 * Every run reads all of the source, so each reports every document that is rejected. Returns whether
 * the deployment holds an earlier copy, as after a rehearsal, which an import does not bring up to date.
 */
export async function transfer(source: Source, options: TransferOptions): Promise<boolean> {
  const { deckard, restart } = options;
  let existing = 0;
  const name = bookmarkNameOf(source);
  const saved = await deckard?.import({
    messages: [],
    bookmark: { name, place: restart ? '' : undefined },
  });
  const bookmark = new Bookmark(saved?.place);

  // Batches go one at a time, so the saved bookmark never passes a document that is not in yet.
  await sendInBatches(stepsOf(source, bookmark, options), async (steps) => {
    for (const { place, fingerprint } of steps)
      if (place !== undefined) bookmark.markSent(place, fingerprint);
    existing += await apply(steps, { name, place: String(bookmark) }, options);
  });
  const isFirstRun = !saved?.place && !restart;
  return isFirstRun ? existing > 0 : bookmark.isOutdated;
}

/** Yields what the bookmark has still to pass, and counts what is not to be sent. */
async function* stepsOf(
  source: Source,
  bookmark: Bookmark,
  { totals, onProgress, onRejected }: TransferOptions,
): AsyncGenerator<Step> {
  for await (const each of source.documents()) {
    if (++totals.read % REPORT_EVERY === 0) onProgress();
    const { place } = each;
    const translation = translate(each.document, Date.now());
    const isDone = place !== undefined && bookmark.isDone(place);
    if (isDone) bookmark.noteSeen(each);
    if (translation.kind === 'rejected') {
      totals.rejected++;
      if (place !== undefined) bookmark.markRejected(place);
      onRejected(each, translation.why);
      continue;
    }
    if (translation.kind === 'expired') totals.expired++;
    else if (isDone && translation.kind !== 'nothing') totals.doneBefore++;
    if (!isDone) yield { ...translation, place, fingerprint: fingerprintOf(each) };
  }
}

/** Returns how many of the messages were there already. */
async function apply(
  steps: Step[],
  bookmark: { name: string; place: string },
  { deckard, totals }: TransferOptions,
): Promise<number> {
  await pMap(
    steps.filter((step) => step.kind === 'limit'),
    async ({ queue, maxElements }) => {
      const before = await deckard?.getQueue({ queue });
      if (before?.configuration.maxElements) return void totals.existing++;
      await deckard?.editQueue({ queue, configuration: { maxElements } });
      totals.limits++;
    },
    { concurrency: LIMITS_AT_ONCE },
  );
  const messages = steps.flatMap((step) => (step.kind === 'message' ? step.message : []));
  const reply = await deckard?.import({ messages, bookmark });
  totals.messages += reply?.createdCount ?? messages.length;
  totals.existing += reply?.existingCount ?? 0;
  return reply?.existingCount ?? 0;
}
