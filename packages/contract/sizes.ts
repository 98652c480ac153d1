const UNITS = ['', 'KiB', 'MiB', 'GiB', 'TiB'];

/** Reads a size such as `4096` or `512MiB`. Returns bytes. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([KMGT]iB)?$/i.exec(text) ?? [];
  const power = UNITS.findIndex((each) => each.toLowerCase() === unit.toLowerCase());
  return amount ? Math.ceil(Number(amount) * 1024 ** power) : undefined;
}

/** Writes a size in its largest unit, to one decimal. */
export function formatSize(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, each) => bytes >= 1024 ** each),
  );
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power] || 'bytes'}`;
}
