/** An item of two bytes takes hundreds once it is decoded, so an Add's items are counted first. */
import type { MethodDefinition } from '@grpc/proto-loader';
import { DeckardError } from '#client';
import { LIMITS } from '#contract';

/** The numbers of an AddMessage's `payload` and `metadata`. */
const MAP_FIELDS = [10, 11];

/** Where larger calls are allowed, more items are too. */
const BYTES_PER_ITEM = 16;

const WIRE_TYPE = { varint: 0, eightBytes: 1, delimited: 2, fourBytes: 5 };

/** A crowded call decodes to its refusal, since gRPC reports a decoder that throws as INTERNAL. */
export function refusingCrowds(
  add: MethodDefinition<object, object>,
  maxRequestBytes: number,
): MethodDefinition<object, object> {
  const most = Math.max(LIMITS.bodyContainers, Math.floor(maxRequestBytes / BYTES_PER_ITEM));
  const refusal = `the call is over the limit of ${most.toLocaleString('en')} messages and map entries`;
  return {
    ...add,
    requestDeserialize: (bytes) =>
      countItems(bytes) > most
        ? new DeckardError('too_large', refusal)
        : add.requestDeserialize(bytes),
  };
}

function countItems(request: Buffer): number {
  let count = 0;
  for (const [, message] of delimitedFields(request)) {
    count++;
    for (const [number] of delimitedFields(message)) if (MAP_FIELDS.includes(number)) count++;
  }
  return count;
}

/** Yields each string, map entry and nested message. Bytes that are malformed are left for the decoder to refuse. */
function* delimitedFields(bytes: Buffer): Generator<[number: number, content: Buffer]> {
  let at = 0;
  function varint(): number {
    let value = 0;
    for (let weight = 1; at < bytes.length; weight *= 128) {
      const byte = bytes[at++] as number;
      value += (byte % 128) * weight;
      if (byte < 128) break;
    }
    return value;
  }

  while (at < bytes.length) {
    const tag = varint();
    const type = tag & 7;
    if (type === WIRE_TYPE.varint) varint();
    if (type === WIRE_TYPE.eightBytes) at += 8;
    if (type === WIRE_TYPE.fourBytes) at += 4;
    if (type === WIRE_TYPE.delimited) {
      const length = varint();
      yield [tag >>> 3, bytes.subarray(at, at + length)];
      at += length;
    }
  }
}
