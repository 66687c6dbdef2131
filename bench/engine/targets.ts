import { figure } from '../../src/base/format.js';
import { OWN } from './railgauge.js';
import { MEASURES, type Measure, type Results } from './results.js';

type Target = { measure: Measure } & (
  | { always: true }
  | { atMost: number }
  /** A multiple of a peer's figure: its figure for the same measure, unless `its` names another. */
  | { side: '≤' | '≥'; times: number; peer: string; its?: Measure }
);

const TARGETS: readonly Target[] = [
  { measure: 'p99', side: '≤', times: 1, peer: 'vegeta' },
  { measure: 'p99', side: '≤', times: 0.25, peer: 'wrk2' },
  { measure: 'slowP99', side: '≤', times: 1, peer: 'vegeta' },
  { measure: 'gap', side: '≤', times: 0.2, peer: 'wrk2' },
  { measure: 'p50', side: '≤', times: 0.06, peer: 'wrk2' },
  { measure: 'tokenP99', side: '≤', times: 2, peer: 'wrk2', its: 'p99' },
  { measure: 'manyStreams', always: true },
  { measure: 'topRate', side: '≥', times: 1, peer: 'autocannon' },
  { measure: 'longPayloads', always: true },
  { measure: 'run10M', atMost: 500 },
  { measure: 'report10M', atMost: 500 },
  { measure: 'soakUnlogged', atMost: 0 },
  { measure: 'soakMiscounted', atMost: 0 },
  { measure: 'soakValid', always: true },
  // No more than one column of times would take.
  { measure: 'soakGrowth', atMost: 8 },
];

export interface Standing {
  line: string;
  /** Null when a figure that it needs was not measured. */
  met: boolean | null;
}

function standing(target: Target, results: Results): Standing {
  const { measure } = target;
  const own = results.median(OWN, measure);
  const stands = (aim: string, met: boolean, beside = ''): Standing => {
    const opening = `${MEASURES[measure]} (target: ${aim})`;
    return own === null
      ? { line: opening, met: null }
      : { line: `${opening}: ${results.shown(OWN, measure)}${beside}`, met };
  };
  if ('always' in target) return stands('every time', results.of(OWN, measure).every(Boolean));
  if ('atMost' in target) return stands(`≤ ${target.atMost}`, Number(own) <= target.atMost);

  const { side, times, peer, its } = target;
  const aim = `${side} ${times} × ${peer}'s${its ? ` ${MEASURES[its]}` : ''}`;
  const theirs = results.median(peer, its ?? measure);
  if (theirs === null) return { ...stands(aim, false), met: null };
  // Reading low is as wrong as reading high.
  const ratio = Math.abs(Number(own) / theirs);
  return stands(aim, side === '≤' ? ratio <= times : ratio >= times, `, which is ${figure(ratio)} ×`);
}

export const standings = (results: Results): Standing[] => TARGETS.map((target) => standing(target, results));
