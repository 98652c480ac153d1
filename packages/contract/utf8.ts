const encoder = new TextEncoder();

/** One UTF-16 unit never takes more than three bytes, so most text needs no measuring. */
export function fitsBytes(text: string, maxBytes: number): boolean {
  return text.length * 3 <= maxBytes || cutToBytes(text, maxBytes).length === text.length;
}

/** The longest run of whole characters, from the start of `text`, that fits `maxBytes`. */
export function cutToBytes(text: string, maxBytes: number): string {
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(maxBytes)).read);
}
