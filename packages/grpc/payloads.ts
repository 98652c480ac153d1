/** A payload's values are protobuf `Any`s to gRPC, and JSON to the API. */
import { VALUE } from './definitions.ts';

const VALUE_TYPE = 'type.googleapis.com/google.protobuf.Value';

export interface Any {
  type_url?: string;
  value?: Buffer;
}

/** Also corrects the keys: protobuf's parsers refuse half a surrogate pair, which JSON can hold. */
export function mapValues<From, To>(
  map: Record<string, From>,
  convert: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(map).map(([key, value]) => [key.toWellFormed(), convert(value)]),
  );
}

export function fromAny(any: Any | null): { type_url: string; value: string } {
  return { type_url: any?.type_url ?? '', value: any?.value?.toString('base64') ?? '' };
}

/** Undoes `fromAny`. Any other JSON becomes a google.protobuf.Value. */
export function toAny(json: unknown): Any {
  const { type_url, value, ...rest } = Object(json) as Record<string, unknown>;
  if (typeof type_url === 'string' && typeof value === 'string' && Object.keys(rest).length === 0) {
    const bytes = Buffer.from(value, 'base64');
    if (bytes.toString('base64') === value && type_url.isWellFormed())
      return { type_url, value: bytes };
  }
  return { type_url: VALUE_TYPE, value: VALUE.serialize(toValue(json)) };
}

function toValue(json: unknown): object {
  if (json === null) return { nullValue: 0 };
  if (Array.isArray(json)) return { listValue: { values: json.map(toValue) } };
  if (typeof json === 'string') return { stringValue: json.toWellFormed() };
  if (typeof json === 'number') return { numberValue: json };
  if (typeof json === 'boolean') return { boolValue: json };
  return { structValue: { fields: mapValues(json as Record<string, unknown>, toValue) } };
}
