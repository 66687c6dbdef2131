import { figure } from '../base/format.js';
import { listed } from '../base/words.js';
import { type ErringTime, generatorErrorOf, NOTABLE_ERROR } from '../figures/generator-error.js';
import type { CellSummary, Summary } from '../figures/summary.js';
import { PERCENTILE_NAMES, type PercentileName } from '../stats/estimate.js';
import { rulesOf } from '../store/purpose.js';

/** A difference from a baseline can be zero, and any error is over a twentieth of that. */
const LEAST_DIFFERENCE_MS = 1;

/** Whether the generator's error is over a twentieth of this percentile. */
export function hasGeneratorError(cell: CellSummary, name: PercentileName, time: ErringTime = 'latencyMs'): boolean {
  const isDifference = cell.addedBasis === 'baseline' && time.startsWith('added');
  const sizeMs = Math.max(Math.abs(cell[time]?.[name].value ?? 0), isDifference ? LEAST_DIFFERENCE_MS : 0);
  return Math.abs(generatorErrorOf(cell, time, name) ?? 0) > NOTABLE_ERROR * sizeMs;
}

/** In the order of a scorecard: the time to decide by comes first. */
function timesOf({ addedBasis }: CellSummary): ErringTime[] {
  if (addedBasis === 'baseline')
    return ['addedFirstTokenMs', 'addedLongestGapMs', 'addedMs', 'firstTokenMs', 'latencyMs'];
  return addedBasis === 'whole-call'
    ? ['latencyMs', 'firstTokenMs', 'longestGapMs']
    : ['firstTokenMs', 'longestGapMs', 'latencyMs'];
}

function nameOf({ addedBasis, firstTokenMs }: CellSummary, time: ErringTime): string {
  if (time === 'addedFirstTokenMs') return 'added time to first token';
  if (time === 'firstTokenMs') return 'time to first token';
  if (time === 'addedLongestGapMs') return 'added longest pause';
  if (time === 'longestGapMs') return 'longest pause';
  const whole = firstTokenMs ? 'time to the whole answer' : 'latency';
  return time === 'addedMs' ? `added ${whole}` : addedBasis === 'baseline' ? `total ${whole}` : whole;
}

/** Of the first of the cell's times that has a notable error. The summary has the rest. */
function noteOf(cell: CellSummary): string[] {
  for (const time of timesOf(cell)) {
    const names = PERCENTILE_NAMES.filter((name) => hasGeneratorError(cell, name, time));
    const parts = names.map((name) => {
      const errorMs = generatorErrorOf(cell, time, name) ?? 0;
      const reading = `${figure(cell[time]?.[name].value)} ms`;
      return `${figure(Math.abs(errorMs))} ms ${errorMs < 0 ? 'low' : 'high'} at ${name} (${reading})`;
    });
    if (parts.length > 0)
      return [`${cell.id}: railgauge's own lateness makes the ${nameOf(cell, time)} read about ${listed(parts)}.`];
  }
  return [];
}

/** A sentence for each reported cell in which the generator's error is over a twentieth of a percentile. */
export function generatorErrorNotes({ cells }: Pick<Summary, 'cells'>): string[] {
  return cells.filter((cell) => rulesOf(cell).reported).flatMap(noteOf);
}
