import { Logger } from '@aws-lambda-powertools/logger';
import type { Log, LogFields } from '#core';

export interface LogOptions {
  debug: boolean;
}

export function createLog({ debug }: LogOptions): Log {
  const logger = new Logger({ serviceName: 'deckard', logLevel: debug ? 'DEBUG' : 'INFO' });
  // Fields travel with each call, not on the logger, which concurrent requests share.
  const withFields = (bound: LogFields): Log => ({
    debug: (message, fields) => logger.debug(message, { ...bound, ...fields }),
    info: (message, fields) => logger.info(message, { ...bound, ...fields }),
    warn: (message, fields) => logger.warn(message, { ...bound, ...fields }),
    error: (message, fields) => logger.error(message, { ...bound, ...fields }),
    with: (fields) => withFields({ ...bound, ...fields }),
  });
  return withFields({});
}
