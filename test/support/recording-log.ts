import type { Log } from '#core';

export function recordingLog(lines: object[], bound = {}): Log {
  const at = (level: string) => (message: string, fields?: object) =>
    void lines.push({ level, message, ...bound, ...fields });
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    with: (fields) => recordingLog(lines, { ...bound, ...fields }),
  };
}
