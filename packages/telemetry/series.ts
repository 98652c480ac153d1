/** Turns readings into one value for each metric and set of labels. */

import { prefixOf } from '#contract';
import { OTHER, type Readings } from '#core';
import {
  COUNTERS,
  type Gauge,
  LOG_GAUGES,
  type Metric,
  PASS_AGE,
  QUEUE_GAUGES,
  WAKE_GAUGES,
} from './metrics.ts';

export interface Series {
  metric: Metric;
  /** In the order of the metric's own. */
  labels: string[];
  value: number;
}

export function seriesOf({ stats, logs, unanswered, lastPassAtMs, nowMs }: Readings): Series[] {
  function read<Source>(
    gauges: Record<string, Gauge<Source>>,
    source: Source,
    queue: string,
  ): Series[] {
    return Object.values(gauges).flatMap((metric) => {
      const value = metric.read(source, nowMs);
      if (typeof value === 'number') return { metric, labels: [queue], value };
      return Object.entries(value).map(([label, each]) => ({
        metric,
        labels: [queue, label],
        value: each,
      }));
    });
  }
  const inUse = stats.filter(
    ({ prefix, counts, ready, leased, locked }) =>
      prefix !== null || counts.length + ready + leased + locked > 0,
  );
  return fold([
    ...inUse.flatMap((prefixStats) => {
      const queue = prefixStats.prefix ?? OTHER;
      const counts = prefixStats.counts.flatMap(({ counter, detail, amount }) => {
        // A later release may count more.
        const metric: Metric | undefined = COUNTERS[counter];
        return metric
          ? { metric, labels: [queue, detail].slice(0, metric.labels.length), value: amount }
          : [];
      });
      return [...read(QUEUE_GAUGES, prefixStats, queue), ...counts];
    }),
    ...logs.flatMap((log) => read(LOG_GAUGES, log, log.prefix)),
    ...unanswered.flatMap((target) => read(WAKE_GAUGES, target, prefixOf(target.name))),
    { metric: PASS_AGE, labels: [], value: PASS_AGE.read(lastPassAtMs, nowMs) as number },
  ]);
}

/** Combines the series that have the same metric and labels. */
export function fold(all: Series[]): Series[] {
  const folded = new Map<string, Series>();
  for (const series of all) {
    const key = [series.metric.name, ...series.labels].join('\n');
    const earlier = folded.get(key)?.value ?? 0;
    const value =
      series.metric.folds === 'max' ? Math.max(earlier, series.value) : earlier + series.value;
    folded.set(key, { ...series, value });
  }
  return [...folded.values()];
}

export function labelled({ metric, labels }: Omit<Series, 'value'>): Record<string, string> {
  return Object.fromEntries(labels.map((label, index) => [metric.labels[index], label]));
}
