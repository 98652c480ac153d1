/** The acks and nacks that come with a pull. Where they can, its first lease script applies them. */
import type { Reply, Request } from '#contract';
import type { SearchResult } from '../delivery/search.ts';
import { toSettles, type Verdict, verdictsOf } from '../delivery/verdicts.ts';
import { sumOf } from '../lists.ts';
import { CARRY_LIMIT, STEP_BYTES } from '../model/bounds.ts';
import { FOREVER_MS } from '../model/values.ts';
import type { Settle } from '../ports/cache/leases.ts';
import type { Context } from '../ports/context.ts';
import { type Settled, settle, settleDeliveries } from './settle.ts';

const textLengthOf = ({ request: { id, breakpoint = '', reason = '' } }: Verdict): number =>
  id.length + breakpoint.length + reason.length;

export class PullSettles {
  readonly #context: Context;
  readonly #request: Request<'pull'>;
  readonly #verdicts: Verdict[];
  #carried: Settle[] = [];
  #settled: Settled = { replies: [], entries: [] };

  constructor(context: Context, request: Request<'pull'>) {
    this.#context = context;
    this.#request = request;
    this.#verdicts = [...verdictsOf('ack', request.acks), ...verdictsOf('nack', request.nacks)];
  }

  /** Those that wait for a lease to carry them. There are none once `finish` has begun. */
  get carried(): Settle[] {
    return this.#carried;
  }

  get results(): Pick<Reply<'pull'>, 'ack_results' | 'nack_results'> {
    const { acks, nacks } = this.#request;
    const { replies } = this.#settled;
    const ackCount = acks?.length ?? 0;
    return {
      ...(acks && { ack_results: replies.slice(0, ackCount) }),
      ...(nacks && { nack_results: replies.slice(ackCount) }),
    };
  }

  get madeAnyReady(): boolean {
    return this.#settled.entries.some(({ phase }) => phase === 'ready');
  }

  /** When the first of the locks that they took ends. */
  get nextDueAtMs(): number | null {
    const locked = this.#settled.entries.filter(({ phase }) => phase === 'locked');
    const firstMs = Math.min(...locked.map(({ dueAtMs }) => dueAtMs));
    return firstMs < FOREVER_MS ? firstMs : null;
  }

  /** Leaves them for the lease to carry, or else settles them now. */
  async begin(willLease: boolean): Promise<void> {
    if (willLease && this.#canCarry()) this.#carried = toSettles(this.#context, this.#verdicts);
    else this.#settled = await settle(this.#context, this.#verdicts);
  }

  /** Carries the carried settles through to storage, once they have had their lease. */
  async finish({ settled, entries }: SearchResult): Promise<void> {
    const settles = this.#carried;
    if (settles.length === 0) return;
    this.#carried = [];
    // A worker that has got more will soon be back, with a pull that can carry the drops.
    const owedDrops = entries.length > 0 ? this.#context.owedDrops : undefined;
    const begun = { settles, outcomes: settled, owedDrops };
    this.#settled = await settleDeliveries(this.#context, this.#verdicts, begun);
  }

  #canCarry(): boolean {
    const verdicts = this.#verdicts;
    return (
      verdicts.length <= CARRY_LIMIT &&
      verdicts.every(({ request }) => request.queue === this.#request.queue && request.receipt) &&
      sumOf(verdicts, textLengthOf) <= STEP_BYTES
    );
  }
}
