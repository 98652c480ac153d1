/** What talks to the audit store. Apart from the rest, so that no other function is bundled with its client. */
import {
  createTaskHandler,
  type Invocation,
  runWatched,
  type Service,
  type TaskHandler,
} from '#api';
import { type AuditStore, type Log, shipAudit, type UnavailableError } from '#core';
import {
  AuditBuffer,
  readSubscription,
  type SubscriptionEvent,
  type TelemetryParts,
} from '#telemetry';
import { openContext } from './context.ts';
import { Secret } from './secrets.ts';
import { readServiceSettings, type ServiceSettings } from './settings.ts';
import type { ElasticAddress } from './telemetry-settings.ts';

const SECRET_MAX_AGE_MS = 5 * 60_000;

/** A service that ships its audit entries itself, if audit is on. */
export async function openAuditingContext(settings: ServiceSettings): Promise<Service> {
  const service: Service = await openContext(settings, async (log) => {
    const auditStore = await openAuditStore(settings, log);
    const parts: TelemetryParts = { auditStore };
    if (auditStore && !settings.isLambda) {
      parts.auditor = new AuditBuffer(
        (entries) =>
          runWatched(service, 'audit-shipper', undefined, (context) => shipAudit(context, entries)),
        log,
      );
    }
    return parts;
  });
  return service;
}

export async function auditTaskFunction(): Promise<TaskHandler> {
  return createTaskHandler(await openAuditingContext(readServiceSettings()), 'audit');
}

export async function auditShipperFunction(): Promise<
  (event: SubscriptionEvent, invocation: Invocation) => Promise<void>
> {
  const service = await openAuditingContext(readServiceSettings());
  return (event, { awsRequestId }) =>
    runWatched(service, 'audit-shipper', awsRequestId, async (context) => {
      const { entries, unreadable } = readSubscription(event);
      if (unreadable > 0)
        context.log.error('Passed over unreadable audit lines', { count: unreadable });
      await shipAudit(context, entries);
    });
}

async function openAuditStore(
  { telemetry }: ServiceSettings,
  log: Log,
): Promise<AuditStore | undefined> {
  const { elastic, auditIndex: index } = telemetry;
  if (!elastic) return undefined;
  const { ElasticStore } = await import('#telemetry/audit/elastic');
  const open = (address: ElasticAddress): InstanceType<typeof ElasticStore> =>
    new ElasticStore({ ...address, index });
  if ('value' in elastic) return open(elastic.value);
  const secret = new Secret({
    id: elastic.secretId,
    maxAgeMs: SECRET_MAX_AGE_MS,
    neededBy: 'audit store',
    mayGoStale: true,
    log,
    open: (text) => open(elastic.resolve(text)),
    close: (old) => old.close(),
  });
  return {
    send: (entries) =>
      secret.read().then(
        (store) => store.send(entries),
        ({ detail }: UnavailableError) => entries.map(() => ({ isFinal: false, reason: detail })),
      ),
  };
}
