import type { Context } from '#core';
import { Telemetry } from '#telemetry';

/** What handlers are made from. Without telemetry, nothing is timed, traced or audited. */
export interface Service extends Context {
  telemetry?: Telemetry;
}

export const telemetryOf = (service: Service): Telemetry => service.telemetry ?? new Telemetry();

export const REQUEST_ID_LENGTH = 21;
