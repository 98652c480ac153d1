/** What a recorded worker is given to do, and the parts of the service's replies that it acts on. */
const HOUR_MS = 3_600_000;

/** By message id. Each is for the message's first run, and any later run calls `job.done()`. */
const FIRST_RUNS = {
  done: (job) => job.done(),
  returned() {},
  again: (job) => job.again({ afterMs: HOUR_MS, breakpoint: 'page 2', score: 0 }),
  saved: (job) => job.save('halfway').then(() => job.again({ afterMs: HOUR_MS })),
  thrown: () => Promise.reject(new Error('once')),
  retried: (job) => job.retry({ afterMs: HOUR_MS, reason: 'later' }),
  deferred: (job) => job.defer({ afterMs: HOUR_MS, reason: '429' }),
  parked: (job) => job.park('401'),
  dead: (job) => job.deadLetter('poison'),
};

export const IDS = Object.keys(FIRST_RUNS);

export const handler = ({ id, attempt, diagnostics }, job) =>
  attempt + diagnostics.acks > 1 ? job.done() : FIRST_RUNS[id](job);

const outline = ({
  id,
  state,
  parked,
  attempt,
  timeouts,
  breakpoint,
  diagnostics,
  last_reason,
}) => ({
  ...{ id, state, parked, attempt, timeouts, breakpoint, last_reason },
  ...{ acks: diagnostics.acks, nacks: diagnostics.nacks },
});

/** Without times and receipts, which differ from one run to the next. */
export function gistOf({ messages, results, ack_results, nack_results }) {
  const failuresOf = (list = []) => list.map(({ failure }) => failure);
  return {
    messages: (messages ?? []).map(outline).sort((one, other) => one.id.localeCompare(other.id)),
    failures: [results, ack_results, nack_results].flatMap(failuresOf),
  };
}
