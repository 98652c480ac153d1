import { Logger } from '@aws-lambda-powertools/logger';
import type { Log, LogFields } from '#core';

export interface LogOptions {
  debug: boolean;
  logType: 'json' | 'text';
}

type Level = Exclude<keyof Log, 'with'>;
type Write = (level: Level, message: string, fields: LogFields) => void;

export function createLog({ debug, logType }: LogOptions): Log {
  const write = logType === 'text' ? writeText : jsonWriter();
  // Fields travel with each call, not on the logger, which concurrent requests share.
  const withFields = (bound: LogFields): Log => ({
    debug: (message, fields) => debug && write('debug', message, { ...bound, ...fields }),
    info: (message, fields) => write('info', message, { ...bound, ...fields }),
    warn: (message, fields) => write('warn', message, { ...bound, ...fields }),
    error: (message, fields) => write('error', message, { ...bound, ...fields }),
    with: (fields) => withFields({ ...bound, ...fields }),
  });
  return withFields({});
}

function jsonWriter(): Write {
  const logger = new Logger({ serviceName: 'deckard', logLevel: 'DEBUG' });
  return (level, message, fields) => logger[level](message, fields);
}

function writeText(level: Level, message: string, fields: LogFields): void {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${plain(value)}`,
  );
  const line = [new Date().toISOString(), level.toUpperCase().padEnd(5), message, ...pairs];
  console[level](line.join(' '));
}

/** Users' text is quoted, with nothing left in it that a terminal would act on. */
function plain(value: unknown): string {
  if (typeof value === 'string' && /^[\w./:@-]+$/.test(value)) return value;
  return JSON.stringify(value).replace(
    /[\p{Cc}\p{Cf}\u2028\u2029]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
