import hdr from 'hdr-histogram-js';
import { rankedMs } from '../figures/latency.js';
import { roundRanges } from '../figures/sections.js';
import { eventsOf } from '../store/event.js';
import { turnEvent } from '../store/events.js';
import { ceilingMs } from '../store/manifest.js';
import type { Run } from '../store/run.js';

/** A tag may hold no comma or white space. */
export const hlogTag = (cellId: string): string =>
  cellId.replace(/[^\w./-]/gu, (character) => `%${Buffer.from(character).toString('hex')}`);

/** An HdrHistogram interval log in microseconds: an interval for each turn, tagged with its cell. */
export function histogramLog(run: Run): string {
  const baseMs = Date.parse(run.manifest.startedAt);
  const intervals = run.cells.flatMap((cell) => {
    const { calls, plan } = cell;
    const msAt = rankedMs(calls);
    const turns = eventsOf(cell, turnEvent);
    return roundRanges(calls).map(([from, to]) => {
      const startMs =
        Date.parse(turns.find(({ round }) => round === calls.round[from])?.at ?? run.manifest.startedAt) - baseMs;
      // As in the headline percentiles, a call without a verdict ranks at the timeout.
      const microsecondsAt = (row: number): number => Math.round(Math.min(msAt(row), ceilingMs(plan)) * 1000);
      return {
        tag: hlogTag(plan.id),
        from,
        to,
        startMs,
        endMs: startMs + calls.packed.dueMs.at(to - 1) + 1000 / plan.rate,
        microsecondsAt,
      };
    });
  });

  const lines: string[] = [];
  // The library pads its numbers with spaces, which the Java reader takes for separators.
  const writer = new hdr.HistogramLogWriter((line) =>
    lines.push(line.startsWith('#') ? line : line.replaceAll(' ', '')),
  );
  writer.outputLogFormatVersion();
  writer.outputComment('[Values are latencies in microseconds]');
  writer.outputComment(`[StartTime: ${(baseMs / 1000).toFixed(3)} (seconds since epoch), ${run.manifest.startedAt}]`);
  writer.outputComment(`[BaseTime: ${(baseMs / 1000).toFixed(3)} (seconds since epoch)]`);
  writer.outputLegend();
  for (const { tag, from, to, startMs, endMs, microsecondsAt } of intervals.sort((a, b) => a.startMs - b.startMs)) {
    const histogram = hdr.build({ numberOfSignificantValueDigits: 3, bitBucketSize: 32 });
    for (let row = from; row < to; row++) histogram.recordValue(microsecondsAt(row));
    histogram.tag = tag;
    writer.outputIntervalHistogram(histogram, startMs / 1000, endMs / 1000);
  }
  return lines.join('');
}
