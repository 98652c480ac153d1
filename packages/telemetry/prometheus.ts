/** Metrics in Prometheus's format, through the OpenTelemetry SDK. */
import type { Histogram } from '@opentelemetry/api';
import { PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { groupBy, type Readings } from '#core';
import { HISTOGRAMS, type Latencies, type Metric } from './metrics.ts';
import { labelled, seriesOf } from './series.ts';

/** The cache has limited the labels already. */
const ANY_CARDINALITY = { cardinalitySelector: (): number => Number.MAX_SAFE_INTEGER };

class Registry extends MetricReader {
  readonly meter = new MeterProvider({ readers: [this] }).getMeter('deckard');

  async text(): Promise<string> {
    const { resourceMetrics } = await this.collect();
    if (resourceMetrics.scopeMetrics.length === 0) return '';
    const [withoutTargetInfo, withoutScopeInfo] = [true, true];
    return new PrometheusSerializer(
      '',
      false,
      undefined,
      withoutTargetInfo,
      withoutScopeInfo,
    ).serialize(resourceMetrics);
  }

  protected async onForceFlush(): Promise<void> {}
  protected async onShutdown(): Promise<void> {}
}

/** A registry of its own each time, as the SDK would go on reporting a series that is gone. */
export function exposeReadings(readings: Readings): Promise<string> {
  const registry = new Registry(ANY_CARDINALITY);
  for (const [metric, all] of groupBy(seriesOf(readings), (series) => series.metric)) {
    const create = metric.kind === 'counter' ? 'createObservableCounter' : 'createObservableGauge';
    registry.meter[create](metric.name, { description: metric.help }).addCallback((result) => {
      for (const series of all) result.observe(series.value, labelled(series));
    });
  }
  return registry.text();
}

/** One process's own, so only the local server exposes them. */
export class PrometheusLatencies implements Latencies {
  readonly #registry = new Registry();
  readonly #histograms = new Map<Metric, Histogram>();

  constructor(buckets: number[]) {
    for (const metric of Object.values(HISTOGRAMS)) {
      const options = { description: metric.help, advice: { explicitBucketBoundaries: buckets } };
      this.#histograms.set(metric, this.#registry.meter.createHistogram(metric.name, options));
    }
  }

  observe(metric: Metric, labels: string[], ms: number): void {
    this.#histograms.get(metric)?.record(ms, labelled({ metric, labels }));
  }

  expose(): Promise<string> {
    return this.#registry.text();
  }
}
