/**
 * A crawler that keeps revisiting the pages of a local site. Each page is one message: its score is
 * its priority, its lock is the wait before the next visit, and its breakpoint is the last item seen.
 *
 *   npm start
 *   npm run example [-- VISITS]
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallName, Message, Reply, Request } from '#contract';
import { type Page, startSite } from './site.ts';

const DECKARD_URL = process.env.DECKARD_URL ?? 'http://127.0.0.1:8080';
const VISITS = Number(process.argv[2] ?? 20);

const CHANGING = { score: 1, lock_ms: 200 };
const QUIET = { score: 100, lock_ms: 1000 };

async function call<Name extends CallName>(
  name: Name,
  request: Request<Name>,
): Promise<Reply<Name>> {
  const reply = await fetch(`${DECKARD_URL}/v1/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${process.env.DECKARD_TOKEN ?? ''}` },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error(`Nothing answers at ${DECKARD_URL}. Is \`npm start\` running?`);
  });
  if (!reply.ok) throw new Error(`${name} failed: ${await reply.text()}`);
  return reply.json() as Promise<Reply<Name>>;
}

const site = await startSite();
const queue = `crawler::${Date.now()}`;

/** Adding a page that is already queued leaves its score, lock and breakpoint alone. */
async function discover(paths: string[]): Promise<void> {
  await call('add', { messages: paths.map((id) => ({ queue, id, score: 10, ttl_minutes: 10 })) });
}

async function visit({ id, receipt, breakpoint }: Message): Promise<string> {
  const delivery = { queue, id, receipt: receipt ?? undefined };
  const response = await fetch(`${site.url}${id}?after=${breakpoint}`);
  if (response.status === 404) {
    await call('ack', { ...delivery, remove_message: true });
    return 'gone, removed';
  }
  if (!response.ok) {
    await call('nack', { ...delivery, ...QUIET, reason: `HTTP ${response.status}` });
    return 'failed, will retry';
  }
  const { items, links } = (await response.json()) as Page;
  const isFirstVisit = breakpoint === '';
  if (isFirstVisit) await discover(links);
  const next = items.length > 0 ? CHANGING : QUIET;
  await call('ack', { ...delivery, ...next, breakpoint: items.at(-1)?.toString() });
  return items.length > 0 ? `new items ${items.join(' ')}` : 'nothing new';
}

try {
  await discover(['/']);
  for (let visits = 0; visits < VISITS; ) {
    const { messages, next_due_at_ms } = await call('pull', { queue, amount: 5 });
    for (const message of messages) console.log(message.id.padEnd(9), await visit(message));
    visits += messages.length;
    if (messages.length === 0) await sleep(Math.max(10, (next_due_at_ms ?? 0) - Date.now()));
  }
} finally {
  site.stop();
}
