const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Reads Go's notation, which Deckard's settings use, plus `d` for days. Returns milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text === '' || text.replace(PART, '') !== '') return undefined;
  const parts = [...text.matchAll(PART)];
  return parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * (UNIT_MS[unit as string] as number),
    0,
  );
}

/** Writes a duration in its two largest units, such as `1h30m`. */
export const formatDuration = (ms: number): string => partsOf(ms).slice(0, 2).join('') || '0s';

/** For a value that someone has set, and may type again. */
export const formatExactDuration = (ms: number): string => partsOf(ms).join('') || '0s';

/** From the largest unit that it has. */
function partsOf(ms: number): string[] {
  let left = Math.round(ms);
  const parts = Object.entries(UNIT_MS)
    .toReversed()
    .map(([unit, unitMs]) => {
      const amount = Math.floor(left / unitMs);
      left -= amount * unitMs;
      return amount > 0 ? `${amount}${unit}` : '';
    });
  return parts.slice(parts.findIndex(Boolean));
}
