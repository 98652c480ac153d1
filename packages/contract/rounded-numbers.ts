/** JSON.parse silently rounds a number that no double can hold. This finds where it did. */

/** Only a number with an exponent, or with 16 digits or more, can be changed by a double. */
const AT_RISK = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+e)/i;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

interface AddBody {
  messages: { payload?: unknown }[];
}

function significantDigits(number: string): string | undefined {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0];
}

function survives(number: string): boolean {
  return significantDigits(number) === significantDigits(String(Number(number)));
}

/** The index of the first message whose payload was rounded, or -1. `text` is a valid add. */
export function findRoundedPayload(text: string, parsed: AddBody): number {
  if (!AT_RISK.test(text)) return -1;
  const markedText = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || survives(token) ? token : '"rounded"',
  );
  if (markedText === text) return -1;
  const marked: AddBody = JSON.parse(markedText);
  return parsed.messages.findIndex(
    ({ payload }, index) =>
      payload && JSON.stringify(payload) !== JSON.stringify(marked.messages[index]?.payload),
  );
}
