/** Tells a header from a row of data that happens to hold the word which the ids' heading should be. */

const VALUE_KINDS = Object.entries({
  number: /^[+-]?\d[\d.,]*$/,
  url: /^\w+:\/\/|^\//,
  email: /^\S+@\S+$/,
  domain: /^[\p{L}\d_-]+(\.[\p{L}\d_-]+)+$/u,
});

/** Undefined for other text. */
export const kindOf = (cell: string): string | undefined =>
  VALUE_KINDS.find(([, pattern]) => pattern.test(cell))?.[0];

const caseOf = (cell: string): string | undefined =>
  /^\p{Ll}+$/u.test(cell) ? 'lower' : /^\p{Lu}+$/u.test(cell) ? 'upper' : undefined;

const withoutFigures = (cell: string): string => cell.replace(/\d+/g, '0');

/** `above` is the line just above the row, and `below` the rows that follow it. */
export function looksLikeData(
  row: string[],
  idIndex: number,
  above: string[] | undefined,
  below: string[][],
): boolean {
  const idOf = (cells: string[]): string => cells[idIndex] ?? '';
  const id = idOf(row);
  const isAlike = (other: string[]): boolean =>
    other.length === row.length &&
    row.every((cell, index) => !cell || !other[index] || kindOf(cell) === kindOf(other[index]));
  const [next] = below;

  // Such as --id-column 2 on a ranking, or --id-column a.example on a list of sites.
  if (kindOf(id) === 'number') return !next || kindOf(idOf(next)) === 'number';
  if (kindOf(id)) return !next || below.some(isAlike);
  if (next && /\d/.test(id) && withoutFigures(id) === withoutFigures(idOf(next))) return true;

  // Such as Indonesia's ID in a list of countries.
  const isNeighbour = (other: string[]): boolean =>
    isAlike(other) && caseOf(id) !== undefined && caseOf(id) === caseOf(idOf(other));
  return above !== undefined && isNeighbour(above) && (!next || isNeighbour(next));
}
