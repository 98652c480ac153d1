/** JSON objects with the user's own keys: one key is the id, and the whole object is the payload. */
import { objectIn } from '#contract/json-object';
import { shellWord, shortened } from '../terminal/text.ts';
import { simplified } from './columns.ts';
import { NOT_JSON } from './record.ts';

const UNKNOWN_FIELD = /^(.*) is an unknown field; /s;

export function fromPlainRecord(json: string, idKey: string): string {
  const record = objectIn(json);
  if (!record) throw new Error(NOT_JSON);
  const keys = Object.keys(record);
  const matches = keys.includes(idKey)
    ? [idKey]
    : keys.filter((key) => simplified(key) === simplified(idKey));
  if (matches.length !== 1) {
    const advice = wrapperAdvice(record) ?? "name the ids' key with --id-column";
    throw new Error(`this record has no key "${idKey}"; ${advice}`);
  }
  return `{"id":${JSON.stringify(record[matches[0] as string])},"payload":${json}}`;
}

/** If `read` fails because the object is a plain record and no message, its error says what to do. */
export function withRecordAdvice<T>(json: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const { message } = error as Error;
    const record = objectIn(json) ?? {};
    const [, name = ''] = UNKNOWN_FIELD.exec(message) ?? [];
    if (!Object.hasOwn(record, name) && message !== 'id is required') throw error;
    const advice =
      'id' in record
        ? 'to take each whole object as a payload, give --id-column id'
        : (wrapperAdvice(record) ??
          "to take each whole object as a payload, name the ids' key with --id-column");
    throw new Error(`${message}; ${advice}`);
  }
}

/** An API's reply often holds its records in a list, which no key of the reply itself would reach. */
function wrapperAdvice(record: Record<string, unknown>): string | undefined {
  const [key] =
    Object.entries(record).find(
      ([, value]) => Array.isArray(value) && value[0] instanceof Object,
    ) ?? [];
  if (key === undefined) return undefined;
  const filter = shellWord(`.${JSON.stringify(shortened(key))}`);
  return `if the records are the list in it, take that out with jq ${filter}, and name the ids' key with --id-column`;
}
