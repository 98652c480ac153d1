import type { Entry, Incarnation, MessageKey, MessageRecord, Phase } from '../model/message.ts';
import type { Settings } from '../model/settings.ts';
import type { Count, Tally } from '../model/tally.ts';

/** The most entries that one step takes back, passes over, sweeps or evicts. */
export const STEP_LIMIT = 1000;

/** How long whoever marked a message for removal or a move has, before a task takes the job over. */
export const REMOVAL_GRACE_MS = 10_000;

/** Added to the time of its last add, this ranks a message that never expires after all that do. */
export const NEVER_EXPIRES_RANK = 5e13;

export const UPKEEP_TASKS = ['timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters'] as const;
export type UpkeepTask = (typeof UPKEEP_TASKS)[number];

/** The reason in the dead letter of a message whose last delivery timed out. */
export const TIMEOUT_REASON = 'timeout';

/** Whether a step applied to a message, and that message's entry once the whole batch has run. */
export interface Outcome {
  applied: boolean;
  entry: Entry | undefined;
}

/** The most queues that one step opens. */
export const QUEUE_LIMIT = 100;

/** What a queue may still take back once others in the same step have used up STEP_LIMIT. */
export const SPARE_RECLAIMS = STEP_LIMIT / QUEUE_LIMIT;

export interface Turns {
  /** In turn order. A ticket is a queue's place in line, which it keeps unless it delivers. */
  queues: { queue: string; ticket: number }[];
  /** No other queue is behind them, so these may have more than one turn each. */
  isAll: boolean;
}

export interface TurnRequest {
  prefix: string;
  limit: number;
  /**
   * Reads on in the line after this ticket, and moves nobody: for a pull with score bounds, which must
   * not take the turn of a queue that has nothing for it. Null starts at the front.
   */
  after: number | null;
  countsIfEmpty: boolean;
}

export interface Outlook {
  nowMs: number;
  nextDueAtMs: number | null;
  recovered: boolean;
}

export interface LeaseRequest {
  /** One queue, or those whose turn it is. */
  from: string | Turns;
  amount: number;
  minScore: number;
  maxScore: number;
  leaseMs: number;
  lease: string;
  /** For the steps of messages whose last attempt has timed out. */
  stamp: string;
  /** Stops before the entries' `replyBytes` add up to more, but takes at least one. */
  maxBytes: number;
  /** Counts an empty pull if there is nothing to lease, and the cache is whole. */
  countsIfEmpty: boolean;
  /** The `epoch` of a refusal, if these queues' settings have been read and configured since. */
  loadedIn: string | null;
}

export interface TakenBack extends MessageKey {
  from: 'leased' | 'locked';
}

export interface Reclaimed {
  takenBack: TakenBack[];
  /** Those whose last attempt it was. They are parked or dying, which storage has yet to learn. */
  spent: Entry[];
}

export interface Leased extends Outlook, Reclaimed {
  entries: Entry[];
  /** That of the rebuild, if one is under way. An emptied cache takes `lease` as its epoch. */
  epoch: string | null;
  /** Why it stopped early, if it did. */
  stoppedBy:
    | null
    /** Nothing was done: the cache is being rebuilt, and `loadedIn` is not its epoch. */
    | 'settings'
    /** It passed STEP_LIMIT expired entries, and there may be live ones behind them. */
    | 'expired'
    | 'bytes';
}

export interface Claim extends MessageKey {
  receipt: string;
}

/** What a settle does to its queue, whatever becomes of the message. */
export interface SettleEffects {
  outcome: 'ack' | 'nack';
  /** Its reason, as it is counted. */
  label: string;
  queueLockMs: number;
}

export interface Settle extends MessageKey, SettleEffects {
  /** Null settles whichever lease is current. */
  receipt: string | null;
  remove: boolean;
  deadLetter: boolean;
  /** Kept only if the message dies. */
  reason: string;
  /** 0: as the queue's interval or backoff says. */
  lockMs: number;
  /** What a backoff is multiplied by. */
  jitter: number;
  /** Null: the time it unlocks. */
  scoreIfLocked: number | null;
  scoreIfReady: number;
  /** Null keeps it. */
  breakpoint: string | null;
}

export interface Removal extends MessageKey {
  /** Given if a settle asks for it, which cannot remove a leased message that awaits a reschedule. */
  bySettle?: SettleEffects;
}

export interface Census {
  ready: number;
  leased: number;
  locked: number;
  paused: boolean;
}

/** A place in the order of one phase. `rank` is the score if ready, else the due time. */
export interface Place {
  phase: Phase;
  rank: number;
  id: string;
}

export interface Extension extends Claim {
  breakpoint: string | null;
}

export interface Adoption {
  seen: Entry;
  record: MessageRecord;
  /** The lease on the entry is the caller's own, and no worker has been given it. */
  holdsLease: boolean;
}

export interface LogVisit {
  prefix: string;
  atMs: number;
  /** The time that `takeDueLogs` set, which this one replaces even if that is earlier. */
  replaces?: number;
}

export interface RebuildStep {
  /** Ties the step to one loss of the cache, so that its cursor is not saved after another. */
  epoch: string;
  cursor: string | null;
}

/**
 * An index of storage that can be rebuilt. It holds the order and the leases, and times both by its
 * own clock. A batch's items apply in order, each atomically. A failure throws UnavailableError,
 * after which any part of the batch may have been, or may yet be, applied.
 */
export interface Cache {
  /**
   * Inserts each record that has no entry, which counts as applied. An entry of the same generation
   * takes a higher revision, with its expiry and size, and that calls off its removal. A reschedule
   * applies at once, or when the lease ends.
   */
  index(records: MessageRecord[]): Promise<{ outcomes: Outcome[]; recovered: boolean }>;

  read(keys: MessageKey[]): Promise<(Entry | undefined)[]>;

  /** Sends the first of a prefix's queues that can deliver to the back of its line, and returns them. */
  nextTurns(request: TurnRequest): Promise<Turns & Outlook>;

  /**
   * Takes back the locks and leases that have ended, then leases one message per turn, as far as each
   * queue's limits allow. Marks the expired entries that it meets.
   */
  lease(request: LeaseRequest): Promise<Leased>;

  /** A repeat of the settle that ended the latest delivery applies too, and changes nothing. */
  settle(settles: Settle[], stamp: string): Promise<Outcome[]>;
  extend(extensions: Extension[], leaseMs: number, stamp: string): Promise<Outcome[]>;

  /** `refunds`: no worker got them, so they do not count against the rate limit. */
  release(claims: Claim[], refunds?: boolean): Promise<Outcome[]>;

  /** Marks for removal, in any phase. */
  condemn(removals: Removal[]): Promise<Outcome[]>;

  /** Forgets the entries of these generations, which storage no longer holds. */
  drop(incarnations: Incarnation[]): Promise<Outcome[]>;

  /** Rebuilds each entry from its record, unless it has changed since seen, or a worker holds it. */
  adopt(adoptions: Adoption[]): Promise<Outcome[]>;

  /** Keeps the highest version of each. A prefix's new settings must then be spread. */
  configure(settings: Settings[]): Promise<void>;

  /** The prefixes whose settings have yet to be spread, up to `limit` from each shard. */
  unspreadPrefixes(limit: number): Promise<string[]>;

  /** Works out afresh when some more of a prefix's queues are due. Returns whether that was all. */
  spread(prefix: string): Promise<boolean>;

  /** Leaves out what is marked for removal. Null counts every queue. */
  count(queue: string | null): Promise<{ count: number; recovered: boolean }>;

  /**
   * Queues with work for a task, most overdue first: up to `limit` from each shard, after the first
   * `skipped.length` that are on it. Idle queues cost nothing.
   */
  dueQueues(task: UpkeepTask, limit: number, skipped?: string[]): Promise<string[]>;

  /** Takes back the leases, or the locks, that have ended. */
  reclaim(queue: string, phase: 'leased' | 'locked', stamp: string): Promise<Reclaimed>;

  /** Returns dying messages that nobody is moving, and gives the caller time to move them. */
  claimDying(queue: string, limit: number): Promise<Entry[]>;

  /** Gives up the caller's time to move these, so that the next to try need not wait. */
  hold(keys: MessageKey[]): Promise<Outcome[]>;

  /** Brings the housekeeper's next visit to each dead-letter log forward to the time given. */
  scheduleLogs(visits: LogVisit[]): Promise<void>;

  /** The logs that are due a visit, up to `limit` from each shard. Each is due again in `retryMs`. */
  takeDueLogs(limit: number, retryMs: number): Promise<LogVisit[]>;

  /** The first of the prefixes that have been scheduled as logs, up to `limit` from each shard. */
  logPrefixes(limit: number): Promise<string[]>;

  /** For what no other step counts as it goes. */
  tally(counts: (Count & { queue: string })[]): Promise<void>;

  /** With `isPublishing`, only what has been counted since the last such call; and forgets what is idle. */
  readTallies(isPublishing: boolean): Promise<Tally[]>;

  /** Marks what has expired outside a lease. Returns that, and removals that were left undone. */
  sweep(queue: string): Promise<Entry[]>;

  /** Marks and returns the excess over `max_elements`. Nothing is excess until recovery has ended. */
  evict(queue: string): Promise<Entry[]>;

  /** The queues that hold entries, by their UTF-8 bytes, from the first after `after`. */
  queueNames(after: string, limit: number, prefix?: string): Promise<string[]>;

  /** A lock or lease that has ended counts as ready. Leaves out what has expired. */
  census(queues: string[]): Promise<Census[]>;

  /** A queue's entries that come after a place, in its phase. */
  entriesAfter(queue: string, place: Place, limit: number): Promise<Entry[]>;

  /** A queue's entries in the order of eviction, without those marked for removal. */
  entriesOf(queue: string, offset: number, limit: number): Promise<Entry[]>;

  /**
   * Where the rebuild stands, starting one under `freshEpoch` if the cache has lost its marker. With
   * `claimMs`, callers who also claim are told `busy` for that long, or until the step is finished.
   */
  nextRebuildStep(freshEpoch: string, claimMs: number): Promise<RebuildStep | 'busy' | 'done'>;

  /** Moves the cursor, if it still stands at `step`. Null ends the rebuild. */
  finishRebuildStep(step: RebuildStep, cursor: string | null): Promise<void>;

  /** Saves the patrol's position if it is `expected`, and returns the one now saved; at first ''. */
  swapPatrol(expected: string, next: string): Promise<string>;

  close(): Promise<void>;

  /** Only an engine that lives in memory can be emptied. */
  clear?(): void;
}
