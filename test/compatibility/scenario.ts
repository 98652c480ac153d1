/** What a release is made to store, and what it is then asked about it. */
import { waitFor } from '../support/processes.ts';

export const HOUR_MS = 3_600_000;

const AWKWARD = 'é😀 "quoted" \\ \t\r\n\0 \u2028 $set {a}.b|c,d #1 :: \ud800';
export const AWKWARD_KEY = { queue: 'é😀 {a}::$b.c|"d"', id: '$é😀 \\ "x", #1|' };

const SMALL = {
  payload: { url: '/news', depth: 1.5, tags: ['a', null, true], nested: { empty: {} } },
  string_payload: 'text',
  metadata: { owner: 'team' },
  description: 'A page',
};

/** Each field is large enough for DynamoDB to keep it in an item of its own. */
const LARGE = {
  payload: { text: 'p'.repeat(1100) },
  string_payload: 's'.repeat(1100),
  metadata: { text: 'm'.repeat(1100) },
  description: 'd'.repeat(1100),
};

const QUEUE_SETTINGS = {
  max_elements: 500,
  interval_ms: 60_000,
  paused: true,
  max_in_flight: 7,
  rate_limit: 11,
  rate_window_ms: 2000,
  backoff_ms: 3000,
  backoff_max_ms: 9000,
  max_attempts: 4,
  on_max_attempts: 'park',
};

const LOG_SETTINGS = {
  dlq_segment_entries: 50,
  dlq_max_bytes: 1_000_000,
  dlq_retain_ms: 24 * HOUR_MS,
  dlq_full_policy: 'drop_older',
};

export const SCHEDULES = {
  rate: { every_ms: 6 * HOUR_MS, anchor_at_ms: 1234, jitter_ms: 60_000 },
  cron: { cron: '30 2 1 7 *', time_zone: 'Europe/Paris' },
};

const SHARED_LIMITS = {
  rate_limit: 50,
  rate_burst: 5,
  shared_max_in_flight: 2,
  shared_rate_limit: 3,
  shared_rate_window_ms: 60_000,
  shared_rate_burst: 3,
};

/** Saved by a token for this one prefix. Anyone could guess its name, so only its owner opens it. */
export const OWNED_BOOKMARK = { name: 'customers', place: 'page 4', prefix: 'tenant' };

function shorthands(call) {
  const add = (queue, id, fields = {}) => call('add', { messages: [{ queue, id, ...fields }] });
  async function lease(queue) {
    const { messages } = await call('pull', { queue, ack_deadline_ms: HOUR_MS });
    return { queue, id: messages[0].id, receipt: messages[0].receipt };
  }
  /** The lowest score puts the new message ahead of those that wait in its queue. */
  async function addAndLease(queue, id, fields = {}) {
    await add(queue, id, { score: 1, ...fields });
    return lease(queue);
  }
  async function kill(queue, id, fields = {}, nack = {}) {
    await call('nack', { ...(await addAndLease(queue, id, fields)), dead_letter: true, ...nack });
  }
  const configure = (scope, configuration) => call('edit-queue', { ...scope, configuration });
  return { call, add, lease, addAndLease, kill, configure };
}

async function storeMessages({ call, add }) {
  await add('plain', 'bare', { score: 10 });
  await add('plain', 'small', { ...SMALL, score: 20.25, breakpoint: 'first' });
  await add('plain', 'large', { ...LARGE, score: 30 });
  await add('plain', 'updated', { ...LARGE, score: 2 ** 53 });
  await add('plain', 'updated', { payload: SMALL.payload, string_payload: 't'.repeat(1100) });
  await add('timed', 'expiring', { ttl_minutes: 90 });
  await add('timed', 'delayed', { delay_ms: HOUR_MS });
  await call('add', {
    messages: [
      {
        ...AWKWARD_KEY,
        payload: { [AWKWARD]: AWKWARD, '': 1e-7, $date: '2020', 'a.b': -1 },
        string_payload: AWKWARD,
        metadata: { [AWKWARD]: AWKWARD },
        description: AWKWARD,
        breakpoint: AWKWARD.toWellFormed(),
      },
    ],
  });
  const diagnostics = { acks: 5, nacks: 3, consecutive_acks: 0, consecutive_nacks: 2 };
  await call('import', {
    messages: [{ queue: 'imported', id: 'old', ...SMALL, diagnostics, used_at_ms: 1e12 }],
    bookmark: { name: 'source', place: '{"after": "é"}' },
  });
}

async function storeSettles({ call, add, lease, addAndLease, configure }) {
  const settle = async (name, id, fields) =>
    call(name, { ...(await addAndLease('settled', id)), ...fields });
  await settle('ack', 'acked', { score: 100, breakpoint: 'page 2' });
  await settle('nack', 'nacked', { score: 200, breakpoint: 'page 3', reason: 'HTTP 500' });
  await settle('ack', 'resting', { lock_ms: HOUR_MS });
  await settle('nack', 'backing-off', { lock_ms: 2 * HOUR_MS });

  // A state carries only its latest stamps, and this one has had more.
  await add('cycled', 'veteran');
  for (let round = 0; round < 10; round++) await call('ack', await lease('cycled'));

  const working = await addAndLease('leased', 'working');
  await call('extend', {
    messages: [{ ...working, breakpoint: 'halfway' }],
    ack_deadline_ms: HOUR_MS,
  });

  await configure({ queue: 'parking' }, { max_attempts: 1, on_max_attempts: 'park' });
  await call('nack', await addAndLease('parking', 'parked'));

  const underLease = await addAndLease('rescheduled', 'applied');
  await add('rescheduled', 'applied', { reschedule: true, score: 40 });
  await call('ack', underLease);
  await call('ack', { ...(await lease('rescheduled')), score: 50 });
  await add('rescheduled', 'postponed');
  await add('rescheduled', 'postponed', { reschedule: true, score: 60, delay_ms: HOUR_MS });
  const pending = await addAndLease('rescheduled', 'pending');
  await add('rescheduled', 'pending', { reschedule: true, score: 70 });
  return { working, pending };
}

async function storeSettings({ add, configure }) {
  await configure({ queue: 'tuned::own' }, QUEUE_SETTINGS);
  await configure({ queue_prefix: 'tuned' }, { ...QUEUE_SETTINGS, ...LOG_SETTINGS });
  await configure({ queue: 'cleared' }, QUEUE_SETTINGS);
  await configure({ queue: 'cleared' }, { paused: false, rate_limit: -1, on_max_attempts: '' });
  await add('tuned::own', 'waiting');
  await add('tuned::other', 'waiting');
}

async function storeLogs({ call, addAndLease, kill, configure }, loseSlot) {
  const dlq = (name, queue_prefix, request = {}) =>
    call(`dlq/${name}`, { queue_prefix, ...request });

  await configure({ queue_prefix: 'dead' }, { max_attempts: 1 });
  await kill('dead::a', 'small', SMALL, { reason: AWKWARD.toWellFormed(), breakpoint: 'page 9' });
  await kill('dead::a', 'deleted', LARGE);
  await kill('dead::b', 'large', { ...LARGE, ttl_minutes: 90 });
  await call('nack', { ...(await addAndLease('dead::b', 'exhausted')), reason: 'HTTP 503' });
  await dlq('delete', 'dead', { positions: [2] });
  const closed = await dlq('open', 'dead', { reader: 'closed' });
  await dlq('commit', 'dead', { token: closed.token, position: 1, close: true });
  const { token } = await dlq('open', 'dead', { reader: 'open', lease_ms: HOUR_MS });
  await dlq('commit', 'dead', { token, position: 3 });

  await configure({ queue_prefix: 'cleaned' }, { dlq_segment_entries: 2 });
  for (const id of ['a', 'b', 'c', 'd']) await kill('cleaned', id);
  const cleaner = await dlq('open', 'cleaned', { reader: 'cleaner', clean_consumed: true });
  await dlq('commit', 'cleaned', { token: cleaner.token, position: 3, close: true });

  await configure({ queue_prefix: 'full' }, { dlq_max_bytes: 1 });
  await kill('full', 'held', SMALL, { reason: 'no room' });
  await configure(
    { queue_prefix: 'dropping' },
    { dlq_max_bytes: 1, dlq_full_policy: 'drop_newer' },
  );
  await kill('dropping', 'dropped');

  // A slot that is lost looks like one whose writer crashed, so a reader fills it with a void.
  for (const id of ['before', 'lost', 'after']) await kill('voided', id);
  await loseSlot('voided', 2);
  await dlq('read', 'voided');
  return token;
}

async function storeSchedules({ call, add, addAndLease, kill }) {
  for (const [id, schedule] of Object.entries(SCHEDULES)) await add('scheduled', id, { schedule });
  const dueNow = { schedule: SCHEDULES.rate, run_at_ms: 1 };
  await call('ack', { ...(await addAndLease('scheduled', 'ran', dueNow)), breakpoint: 'page 5' });
  await add('scheduled', 'changed', { schedule: SCHEDULES.rate });
  await add('scheduled', 'changed', { schedule: SCHEDULES.cron });
  await add('due', 'late', dueNow);
  await kill('dead-recurring', 'killed', dueNow, { breakpoint: 'page 6' });
}

async function storeHeldBack({ call, addAndLease }) {
  const deferred = { ...(await addAndLease('deferring', 'deferred')), breakpoint: 'page 7' };
  await call('release', { messages: [{ ...deferred, lock_ms: HOUR_MS }] });
  const parked = await addAndLease('deferring', 'put-aside');
  await call('nack', { ...parked, park: true, reason: 'HTTP 401' });
}

async function storeRememberedIds({ call, addAndLease, configure }) {
  const finish = async (queue, id) =>
    call('ack', { ...(await addAndLease(queue, id, LARGE)), remove_message: true });
  await configure({ queue_prefix: 'once' }, { remember_ms: 24 * HOUR_MS });
  await finish('once::a', 'finished');
  await finish('once::purged', 'before');
  await call('purge', { queue: 'once::purged' });
  await finish('once::purged', 'after');
}

async function storeSharedLimits({ add, configure }) {
  await configure({ queue_prefix: 'tuned-together' }, SHARED_LIMITS);
  for (const name of ['a', 'b', 'c', 'd']) await add(`tuned-together::${name}`, name);
}

/** Needs no housekeeper. Returns what clients still hold: two leases, and an open reader's token. */
export async function storeEverything(call, loseSlot) {
  const tools = shorthands(call);
  await storeMessages(tools);
  const leases = await storeSettles(tools);
  await storeSettings(tools);
  await storeSchedules(tools);
  await storeHeldBack(tools);
  await storeRememberedIds(tools);
  await storeSharedLimits(tools);
  return { leases, readerToken: await storeLogs(tools, loseSlot) };
}

/** The housekeeper takes the void off its log's counts. */
export const awaitHousekeeper = (call) =>
  waitFor(
    'the void to be counted',
    async () => (await call('dlq/stats', { queue_prefix: 'voided' })).entries === 2,
  );

/** Makes only calls that change nothing, and returns each with its reply. */
export async function askEverything(call) {
  const answers = [];
  async function ask(name, request = {}) {
    const reply = await call(name, request);
    answers.push({ name, request, reply });
    return reply;
  }
  await ask('count');
  for (const { queue } of (await ask('list-queues')).queues) {
    const { messages } = await ask('list-messages', { queue });
    for (const { id } of messages) await ask('get-by-id', { queue, id });
  }
  for (const queue of ['tuned::own', 'cleared', 'parking']) await ask('get-queue', { queue });
  for (const queue_prefix of ['tuned', 'tuned-together', 'once'])
    await ask('get-queue', { queue_prefix });
  await ask('dlq/list-logs');
  for (const queue_prefix of ['dead', 'cleaned', 'full', 'dropping', 'voided', 'dead-recurring']) {
    for (const name of ['get-queue', 'dlq/read', 'dlq/stats']) await ask(name, { queue_prefix });
  }
  for (const name of ['source', OWNED_BOOKMARK.name])
    await ask('import', { messages: [], bookmark: { name } });
  return answers;
}

/** An import of nothing but a bookmark, by a token for one prefix. */
export const bookmarkEvent = (prefix: string, bookmark: object) => ({
  rawPath: '/v1/import',
  body: JSON.stringify({ messages: [], bookmark }),
  requestContext: {
    requestId: 'r1',
    http: { method: 'POST' },
    authorizer: { caller: JSON.stringify({ rights: ['admin'], prefixes: [prefix] }) },
  },
});
