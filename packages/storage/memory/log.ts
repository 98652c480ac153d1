import { BTreeEx } from 'sorted-btree/extended/index.js';
import {
  type Content,
  type Ledger,
  type Ledgers,
  type LogState,
  newLedger,
  type Reservation,
  type Slot,
  type Slots,
  type SlotWithContent,
} from '#core';

type Log = BTreeEx<number, SlotWithContent>;

export class MemorySlots implements Slots {
  readonly byPrefix = new Map<string, Log>();

  async fill(prefix: string, slots: SlotWithContent[]): Promise<boolean[]> {
    const log: Log = this.byPrefix.get(prefix) ?? new BTreeEx();
    this.byPrefix.set(prefix, log);
    return slots.map((slot) => log.setIfNotPresent(slot.position, slot));
  }

  async read(prefix: string, positions: number[]): Promise<(Slot | undefined)[]> {
    return this.#at(prefix, positions).map((found) => {
      if (!found) return undefined;
      const { content: _, ...slot } = found;
      return slot;
    });
  }

  async readContents(prefix: string, positions: number[]): Promise<(Content | undefined)[]> {
    return this.#at(prefix, positions).map((slot) => slot?.record && slot.content);
  }

  async erase(prefix: string, positions: number[], atMs: number): Promise<void> {
    for (const slot of this.#at(prefix, positions)) {
      if (!slot?.record) continue;
      const { position, bytes } = slot;
      this.byPrefix.get(prefix)?.set(position, { position, atMs, bytes, content: {} });
    }
  }

  async delete(prefix: string, _after: number, through: number): Promise<void> {
    this.byPrefix.get(prefix)?.deleteRange(0, through, true);
  }

  #at(prefix: string, positions: number[]): (SlotWithContent | undefined)[] {
    return positions.map((position) => this.byPrefix.get(prefix)?.get(position));
  }
}

export class MemoryLedgers implements Ledgers {
  readonly byPrefix = new Map<string, Ledger>();

  async read(prefix: string): Promise<Ledger> {
    return this.#of(prefix);
  }

  async reserve(prefix: string, reservation: Reservation): Promise<Ledger | undefined> {
    const old = this.#of(prefix);
    if (old.reservedBytes > reservation.ifReservedAtMost) return undefined;
    const ledger = {
      ...old,
      tail: old.tail + reservation.positions,
      reservedBytes: old.reservedBytes + reservation.bytes,
      refused: old.refused + reservation.refused,
      appendedAtMs: reservation.atMs,
    };
    this.byPrefix.set(prefix, ledger);
    return ledger;
  }

  async swap(prefix: string, version: number, state: LogState): Promise<boolean> {
    const old = this.#of(prefix);
    if (old.version !== version) return false;
    this.byPrefix.set(prefix, { ...old, version: version + 1, state });
    return true;
  }

  async forget({ prefix, version, tail, refused }: Ledger): Promise<boolean> {
    const old = this.#of(prefix);
    return (
      old.version === version &&
      old.tail === tail &&
      old.refused === refused &&
      this.byPrefix.delete(prefix)
    );
  }

  #of(prefix: string): Ledger {
    return this.byPrefix.get(prefix) ?? newLedger(prefix);
  }
}
