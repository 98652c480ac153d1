export { AuditBuffer } from './audit/buffer.ts';
export {
  AUDIT_MARK,
  logStreamAuditor,
  readSubscription,
  type SubscriptionEvent,
} from './audit/log-lines.ts';
export { createLog, type LogOptions } from './log.ts';
export * from './metrics.ts';
export { Telemetry, type TelemetryParts, type Watch } from './telemetry.ts';
