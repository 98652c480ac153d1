/** Reads JSON text without building its values, which can take fifty times the memory of the text. */

/** Yields each bracket, brace, number and string, as it is spelled. The text need not be valid. */
export function* jsonTokens(text: string): Generator<string> {
  const starts = /["[\]{}]|-?\d[\d.e+-]*/gi;
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    if (found[0] === '"') starts.lastIndex = endOfString(text, found.index);
    yield text.slice(found.index, starts.lastIndex);
  }
}

export const opens = (token: string): boolean => token === '{' || token === '[';
export const closes = (token: string): boolean => token === '}' || token === ']';

/** How many objects and lists the text holds. Every large request passes through this, so it makes no tokens. */
export function countContainers(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === '"') at = endOfString(text, at) - 1;
    else if (opens(character)) count++;
  }
  return count;
}

function endOfString(text: string, start: number): number {
  for (
    let quote = text.indexOf('"', start + 1);
    quote !== -1;
    quote = text.indexOf('"', quote + 1)
  ) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
