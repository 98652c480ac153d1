/** Traces over OTLP/gRPC. The SDK reads the standard OTEL_ variables itself. */
import {
  type Context,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import {
  type ExportResult,
  ExportResultCode,
  W3CTraceContextPropagator,
} from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import { Reconnecting, within } from '#core';
import { definedIn, type Span, type Tracing } from './spans.ts';

/** The longest that a collector which is down may hold up a reply, or a stop. */
const FLUSH_TIMEOUT_MS = 1000;

export function otlpTracing(): Tracing {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'deckard' }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new BatchSpanProcessor(reconnectingExporter())],
  });
  const tracer = provider.getTracer('deckard');
  const propagator = new W3CTraceContextPropagator();
  return {
    start(name, header) {
      const getter = { get: (_: unknown, key: string) => header?.(key), keys: () => [] };
      const caller = propagator.extract(ROOT_CONTEXT, undefined, getter);
      return startSpan(tracer, name, header ? SpanKind.SERVER : SpanKind.INTERNAL, caller);
    },
    flush: () => within(FLUSH_TIMEOUT_MS, provider.forceFlush()),
    close: () => within(FLUSH_TIMEOUT_MS, provider.shutdown()),
  };
}

function reconnectingExporter(): SpanExporter {
  let opened = 0;
  const exporters = new Reconnecting({
    // gRPC would hand the old connection to a new client whose options are the same.
    open: () => new OTLPTraceExporter({ userAgent: `deckard-connection/${++opened}` }),
    close: (exporter) => exporter.shutdown(),
  });
  return {
    export: (spans, done) =>
      exporters
        .use((exporter) => new Promise<ExportResult>((resolve) => exporter.export(spans, resolve)))
        .then(done, (error: Error) => done({ code: ExportResultCode.FAILED, error })),
    shutdown: () => exporters.close(),
  };
}

function startSpan(tracer: Tracer, name: string, kind: SpanKind, parent: Context): Span {
  const span = tracer.startSpan(name, { kind }, parent);
  return {
    child: (childName) =>
      startSpan(tracer, childName, SpanKind.CLIENT, trace.setSpan(parent, span)),
    end(attributes, hasFailed) {
      for (const [key, value] of definedIn(attributes)) span.setAttribute(`deckard.${key}`, value);
      if (hasFailed) span.setStatus({ code: SpanStatusCode.ERROR });
      span.end();
    },
  };
}
