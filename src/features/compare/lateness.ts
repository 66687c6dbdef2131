// railgauge may have run later on one side than on the other, which is no difference between the servers.

import { figure } from '../../base/format.js';
import { roundMs } from '../../base/units.js';
import type { Warning } from '../../base/warnings.js';
import { decide } from '../../figures/decide.js';
import { generatorErrorOf, NOTABLE_ERROR, withoutError } from '../../figures/generator-error.js';
import { MEASURES, type Measure, STREAM_MEASURES } from '../../figures/measures.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { eachPercentile, PERCENTILE_NAMES, type PercentileName, type Percentiles } from '../../stats/estimate.js';
import type { Direction, Pair } from './pair.js';
import type { Contrast } from './streams.js';

/** A median that is off by less than this share is no cause for a warning, whatever it hid. */
const SLIGHT_ERROR = 0.01;

type Difference = Pick<Contrast, 'differenceMs' | 'generatorErrorMs'>;

/** What each side may have gained from a lighter load, which a difference must pass. */
type Eased = { a: number; b: number };
const EQUAL_LOADS = { a: 0, b: 0 };

export const errorsBetween = (a: CellDigest, b: CellDigest, measure: Measure): Percentiles<number> =>
  eachPercentile((name) =>
    roundMs((generatorErrorOf(b, measure, name) ?? 0) - (generatorErrorOf(a, measure, name) ?? 0)),
  );

/** As measured, and without the generator's error. */
function directionsOf(
  { differenceMs, generatorErrorMs }: Difference,
  name: PercentileName,
  easedMs: Eased,
): Direction[] {
  return [differenceMs[name], withoutError(differenceMs[name], generatorErrorMs[name])].map((difference) => {
    if (decide(difference, 'max', easedMs.a) === 'fail') return 'slower';
    return decide(difference, 'min', -easedMs.b) === 'fail' ? 'faster' : 'no difference shown';
  });
}

/** A difference is shown only if it is there both with the generator's error and without it. */
export function directionOf(difference: Difference, name: PercentileName, easedMs: Eased = EQUAL_LOADS): Direction {
  const [measured, without] = directionsOf(difference, name, easedMs);
  return measured && measured === without ? measured : 'no difference shown';
}

function misleads(contrast: Contrast, name: PercentileName): boolean {
  const share = Math.abs(contrast.generatorErrorMs[name]) / (contrast.a[name].value ?? Number.NaN);
  const decides = new Set(directionsOf(contrast, name, EQUAL_LOADS)).size > 1;
  return name === 'p50' ? share > (decides ? SLIGHT_ERROR : NOTABLE_ERROR) : decides && share > NOTABLE_ERROR;
}

/** Of the first time whose median the lateness moved notably, or in which it hid or made a difference. */
export function latenessWarnings(pair: Pair): Warning[] {
  if (!pair.findings) return [];
  const whole = { ...pair, ...pair.latencyMs };
  for (const measure of ['latencyMs', ...STREAM_MEASURES] as const) {
    const contrast = measure === 'latencyMs' ? whole : pair.stream[measure];
    const name = contrast && PERCENTILE_NAMES.find((one) => misleads(contrast, one));
    if (!contrast || !name) continue;
    const errorMs = contrast.generatorErrorMs[name];
    const [later, other] = errorMs > 0 ? [pair.b, pair.a] : [pair.a, pair.b];
    const time = measure === 'latencyMs' ? name : `${name} of the ${MEASURES[measure].label}`;
    const message = `railgauge's own lateness added ${figure(Math.abs(errorMs))} ms more to the ${time} of ${later} than of ${other}. Measure again on a quieter machine.`;
    return [{ code: 'send-lag', message, cause: 'conclusion' }];
  }
  return [];
}
