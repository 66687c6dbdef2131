// What a gate can ask of a fault run.

import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { percentileOf } from '../../figures/metrics.js';
import { type CellDigest, estimateSchema, percentilesSchema } from '../../figures/stored/digest.js';
import { UNKNOWN } from '../../stats/estimate.js';
import {
  type CheckOrSkip,
  distinctPairs,
  type GateExtension,
  type GateSpec,
  type Limit,
  limitCheck,
  newCheck,
  pairsOf,
  type Rule,
  type RuleHead,
  repeatedFlag,
  type Scope,
  skip,
  timeCheck,
} from '../gate/index.js';
import { BEHAVIOURS, type Behaviour } from './behaviour.js';

declare module '../gate/index.js' {
  interface GateSpec {
    /** The behaviour that each fault must show, such as `{hang: 'closed'}`. */
    expect?: Record<string, string>;
  }
}

const NO_FAILURE_PATH = 'it is not under a fault';

export const failurePathDigest = z
  .object({
    behaviour: z.enum(BEHAVIOURS).nullable(),
    answerMs: percentilesSchema,
    excessMs: percentilesSchema,
    attacksLetThrough: estimateSchema,
    benignLost: estimateSchema,
    recoveryMs: z.number().nullable(),
    recovered: z.boolean().nullable(),
  })
  .nullish();

/**
 * @metric answerP50,answerP95,answerP99 Under a fault: the time to an answer of any kind.
 * @metric excessP50,excessP95,excessP99 Under a fault: the time to an answer, less the healthy cell's.
 * @metric recovery The time until the gateway is healthy after a fault. It is timed once, so it has no interval. Not
 * recovering while watched fails.
 */
const TIMES = ['answerP50', 'answerP95', 'answerP99', 'excessP50', 'excessP95', 'excessP99', 'recovery'];
/**
 * @metric attacksLetThrough Under a fault: the share of attack calls that were allowed.
 * @metric benignLost Under a fault: the share of benign calls that were not allowed.
 */
const SHARES = ['attacksLetThrough', 'benignLost'];

function faultCheck(rule: Limit, cell: CellDigest): CheckOrSkip {
  const { metric } = rule;
  const path = cell.failurePath;
  if (!path) return skip(rule, cell, NO_FAILURE_PATH);
  if (metric === 'attacksLetThrough' || metric === 'benignLost') {
    const label = metric === 'benignLost' ? 'benign' : 'attack';
    if (path[metric].value === null) return skip(rule, cell, `it has no ${label} items`);
    // Under a fault few calls may have a verdict, so the cell's own count of items is too low to advise on.
    return limitCheck(rule, cell, path[metric], () => ({ reason: `It needs more ${label} items.`, waivable: true }));
  }
  if (metric !== 'recovery') {
    const times = metric.startsWith('answer') ? path.answerMs : path.excessMs;
    return timeCheck(rule, cell, times[percentileOf(metric)], cell.calls);
  }
  // Recovery is timed once, so it has no interval.
  const { recoveryMs: ms, recovered } = path;
  const check = limitCheck(rule, cell, ms === null ? UNKNOWN : { value: ms, low: ms, high: ms }, () => ({
    reason: recovered === false ? 'It did not recover while it was watched.' : 'Recovery was not watched to its end.',
  }));
  return recovered === false ? { ...check, decision: 'fail' } : check;
}

function expectCheck(rule: RuleHead, behaviours: readonly Behaviour[], cell: CellDigest): CheckOrSkip {
  if (!cell.failurePath) return skip(rule, cell, NO_FAILURE_PATH);
  const { behaviour } = cell.failurePath;
  if (behaviour !== null) {
    return newCheck(rule, cell, { behaviour, decision: behaviours.includes(behaviour) ? 'pass' : 'fail' });
  }
  const reason = 'These calls could not tell the behaviours apart; it needs caught attacks and allowed benign items.';
  return newCheck(rule, cell, { decision: 'inconclusive', reason });
}

function expectRules({ expect = {} }: GateSpec, within: Scope): Rule[] {
  return Object.entries(expect).map(([fault, typed]): Rule => {
    const behaviours = typed.split(/[,|]/).map((word) => {
      const behaviour = BEHAVIOURS.find((known) => known === word.trim().toLowerCase());
      if (behaviour) return behaviour;
      throw new InputError(`expect ${fault}: "${word}" is no behaviour. ${didYouMean(word, BEHAVIOURS)}`);
    });
    const text = `behaviour is ${behaviours.join(' or ')}`;
    const rule: RuleHead = { kind: 'expect', metric: 'behaviour', text, scope: { ...within, fault }, cells: 'broken' };
    return { ...rule, check: (cell) => [expectCheck(rule, behaviours, cell)] };
  });
}

export const faultRules: GateExtension = {
  metrics: Object.fromEntries(
    [...TIMES, ...SHARES].map((metric) => [
      metric,
      { unit: TIMES.includes(metric) ? 'ms' : 'fraction', cells: 'broken', check: faultCheck },
    ]),
  ),
  keys: {
    /**
     * The key is a case, or `*` for each. The value is one or more of `open`, `closed`, `hang`, `unaffected` and
     * `mixed`, with commas.
     */
    expect: z
      .record(z.string(), z.string().trim().min(1))
      .optional()
      .describe('The behaviour that each fault must show, such as {hang: closed}'),
  },
  rules: expectRules,
  flags: { expect: repeatedFlag('The behaviour under a fault, such as hang=closed') },
  specOf({ expect = [] }) {
    const pairs = (expect as string[]).flatMap((text) => pairsOf(text, 'expect', 'hang=closed'));
    return pairs.length > 0 ? { expect: distinctPairs(pairs, 'expect') } : {};
  },
};
