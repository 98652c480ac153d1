/** Saved reader positions, and the lease that lets one process at a time move each. */
import { ApiError, LIMITS, type Request } from '#contract';
import { TOKEN_LENGTH } from '../model/message.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger, Reader } from '../ports/log-storage.ts';
import { select } from './select.ts';
import { updateState } from './update.ts';

export const isOpen = ({ token, seenAtMs, leaseMs }: Reader, nowMs: number): boolean =>
  token !== '' && seenAtMs + leaseMs > nowMs;

export async function openPosition(
  context: Context,
  prefix: string,
  wanted: Pick<Reader, 'name' | 'cleans' | 'leaseMs'>,
): Promise<Reader> {
  const token = context.token(2 * TOKEN_LENGTH);
  const { after } = await updateState(context, prefix, ({ state }) => {
    const opener = { ...wanted, token, seenAtMs: context.now() };
    return { ...state, readers: opened(state.readers, opener) };
  });
  return holderOf(after, token);
}

/** Renews the lease, unless it closes it. Returns the reader, and the ledger that holds it. */
export async function commitPosition(
  context: Context,
  { queue_prefix: prefix, token, position = 0, close }: Request<'dlq/commit'>,
): Promise<[Reader, Ledger]> {
  let passed: number | undefined;
  const { before, after } = await updateState(context, prefix, async (ledger) => {
    const { state, tail } = ledger;
    const holder = holderOf(ledger, token);
    if (position > tail) {
      const message = `position is past the last entry, which is ${tail}`;
      throw new ApiError('invalid_argument', message, 'position');
    }
    passed ??= await lastBeforeEntry(context, ledger, Math.max(position, holder.passed));
    const saved: Reader = {
      ...holder,
      position: Math.max(position, holder.position),
      passed: Math.max(passed, holder.passed),
      token: close ? '' : token,
      seenAtMs: context.now(),
    };
    return {
      ...state,
      readers: state.readers.map((reader) => (reader === holder ? saved : reader)),
      sealed: close && saved.cleans && saved.passed === tail ? tail : state.sealed,
    };
  });
  return [holderOf(before, token), after];
}

/** Returns whether there was such a reader. */
export async function forgetPosition(
  context: Context,
  prefix: string,
  name: string,
): Promise<boolean> {
  const { before, after } = await updateState(context, prefix, ({ state }) => {
    const readers = state.readers.filter((reader) => reader.name !== name);
    return readers.length < state.readers.length ? { ...state, readers } : undefined;
  });
  return after !== before;
}

/** A reader that commits its last entry has also passed the tombstones after it. */
async function lastBeforeEntry(context: Context, ledger: Ledger, after: number): Promise<number> {
  const { letters, next } = await select(context, ledger, { after, amount: 1 });
  return next - letters.length;
}

/** A lease that has run out still counts until another reader takes it over. */
function holderOf({ state }: Ledger, token: string): Reader {
  const holder = state.readers.find((reader) => reader.token === token);
  if (holder) return holder;
  const message = 'token is closed or was taken over; open the reader again';
  throw new ApiError('reader_locked', message, 'token');
}

function opened(readers: Reader[], opener: Omit<Reader, 'position' | 'passed'>): Reader[] {
  const isRival = ({ name, cleans }: Reader): boolean =>
    name === opener.name || (cleans && opener.cleans);
  const holder = readers.find((reader) => isRival(reader) && isOpen(reader, opener.seenAtMs));
  if (holder) {
    const [who, field] =
      holder.name === opener.name
        ? ['this reader', 'reader']
        : [`the cleaning reader ${JSON.stringify(holder.name)}`, 'clean_consumed'];
    const leftMs = holder.seenAtMs + holder.leaseMs - opener.seenAtMs;
    const message = `${who} is open; unless renewed, its lease ends in ${leftMs} ms`;
    throw new ApiError('reader_locked', message, field);
  }

  const own = readers.find(({ name }) => name === opener.name);
  if (!own && readers.length >= LIMITS.readers) {
    const message = `reader is over the limit of ${LIMITS.readers} for one log; delete one first`;
    throw new ApiError('too_large', message, 'reader');
  }
  return (own ? readers : [...readers, { ...opener, position: 0, passed: 0 }]).map((reader) => {
    if (reader.name === opener.name) return { ...reader, ...opener };
    return isRival(reader) ? { ...reader, token: '' } : reader;
  });
}
