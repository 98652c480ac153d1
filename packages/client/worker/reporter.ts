import { reasonOf } from './reasons.ts';

type MessageKey = { queue: string; id: string };

export type Report = (error: unknown, key?: MessageKey) => void;

function printError(error: unknown, key?: MessageKey): void {
  console.error(`deckard: ${JSON.stringify({ error: reasonOf(error), ...key })}`);
}

/** An `onError` that throws or rejects harms nothing: its own error is printed. */
export function reporterFor(onError: Report = printError): Report {
  const tell = async (error: unknown, key?: MessageKey): Promise<void> =>
    onError(error, key && { queue: key.queue, id: key.id });
  return (error, key) => void tell(error, key).catch((thrown: unknown) => printError(thrown));
}
