import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { conclude } from '../../../src/features/capacity/conclude.js';
import { nextStep } from '../../../src/features/capacity/search.js';
import type { Step, Trial } from '../../../src/features/capacity/trial.js';
import type { Bounds } from '../../../src/stats/rate-search.js';

const BOUNDS = { startRate: 100, minRate: 10, maxRate: 100_000 };
const FAIL: Partial<Trial> = { result: 'fail', missed: ['p99'] };
const OPEN: Partial<Trial> = { result: 'inconclusive', missed: ['p99'] };
const SPOILED: Partial<Trial> = { result: 'fail', missed: ['generator'], doubtful: true };

/** A step passes unless `judge` says otherwise. */
function search(judge: (step: Step, nth: number) => Partial<Trial> | false, bounds: Bounds = BOUNDS) {
  const trials: Trial[] = [];
  for (let step = nextStep(trials, bounds); step; step = nextStep(trials, bounds)) {
    trials.push({ ...step, result: 'pass', missed: [], doubtful: false, futile: false, ...judge(step, trials.length) });
    if (trials.length > 100) throw new Error('the search does not end');
  }
  const rates = (kind: string) => trials.filter(({ step }) => step === kind).map(({ rate }) => rate);
  return { ...conclude(trials, bounds.maxRate, 'done'), trials, searched: rates('search'), confirms: rates('confirm') };
}

describe('the search', () => {
  test('doubles, bisects and confirms', () => {
    expect(search(({ rate }) => rate > 390 && FAIL)).toMatchObject({
      searched: [100, 200, 400, 283, 336, 367, 383],
      confirms: [383],
      outcome: 'found',
      rate: 383,
      failsAt: 400,
      limitedBy: 'p99',
      confirmed: true,
    });
  });

  test('brackets any capacity within 5%, from any start', () => {
    const rate = fc.double({ min: 0.01, max: 50_000, noNaN: true });
    fc.assert(
      fc.property(rate, rate, (capacity, startRate) => {
        const found = search((step) => step.rate > capacity && FAIL, { startRate, minRate: 0.001, maxRate: 100_000 });
        expect(found.rate).toBeLessThanOrEqual(capacity);
        expect(found.failsAt).toBeGreaterThan(capacity);
        expect(found.failsAt).toBeLessThanOrEqual((found.rate ?? 0) * 1.05);
      }),
    );
  });

  test('ends, stays under the highest rate, and confirms only a rate that passed its longer run, whatever happens', () => {
    const judgement = fc.constantFrom<Partial<Trial> | false>(false, FAIL, SPOILED, { doubtful: true }, OPEN);
    fc.assert(
      fc.property(fc.array(judgement, { minLength: 40, maxLength: 40 }), (script) => {
        const bounds = { ...BOUNDS, maxRate: 1234 };
        const found = search(
          ({ step }, nth) => (script[nth] === OPEN && step === 'search' ? FAIL : (script[nth] ?? false)),
          bounds,
        );
        expect(Math.max(...found.searched)).toBeLessThanOrEqual(1234);
        if (found.confirmed)
          expect(found.trials.at(-1)).toMatchObject({ step: 'confirm', result: 'pass', rate: found.rate });
        if (found.rate !== null && found.failsAt !== null) expect(found.failsAt).toBeGreaterThan(found.rate);
      }),
    );
  });

  test('runs a doubtful step again for longer, and believes the repeat', () => {
    const found = search(({ rate }, nth) => (nth === 1 ? { ...FAIL, doubtful: true } : rate > 390 && FAIL));
    expect(found.trials[2]).toMatchObject({ rate: 200, longer: true });
    expect(found.rate).toBe(383);
  });
});

describe('the confirmation', () => {
  const lucky = (confirm: (rate: number) => Partial<Trial> | false) =>
    search(({ rate, step }) => (step === 'search' ? rate > 400 && FAIL : confirm(rate)));

  test('steps down 10% from a lucky winner, which becomes the failing rate', () => {
    expect(lucky((rate) => rate > 380 && FAIL)).toMatchObject({ rate: 360, failsAt: 400, confirmed: true });
  });

  test('steps down twice at most, and then is not confirmed', () => {
    expect(lucky(() => OPEN)).toMatchObject({ confirms: [400, 360, 324], rate: 324, failsAt: 418, confirmed: false });
  });

  test('never names a rate that its longer run failed', () => {
    expect(lucky(() => FAIL)).toMatchObject({ rate: 200, failsAt: 324, confirmed: false });
  });

  test('does not step down when only evidence is lacking', () => {
    expect(lucky(() => ({ ...OPEN, futile: true }))).toMatchObject({ confirms: [400], rate: 400, confirmed: false });
  });

  test('is repeated twice when this machine spoils it, and the server is not blamed', () => {
    expect(lucky(() => SPOILED)).toMatchObject({
      confirms: [400, 400, 400],
      rate: 400,
      failsAt: 418,
      confirmed: false,
    });
  });
});

describe('no capacity is named', () => {
  test('when even the lowest rate fails', () => {
    expect(search(() => FAIL)).toMatchObject({
      searched: [100, 50, 25, 12.5, 10],
      outcome: 'lowest-fails',
      rate: null,
      failsAt: 10,
    });
  });

  test('when the generator gives way first', () => {
    expect(search(({ rate }) => rate > 400 && SPOILED)).toMatchObject({
      outcome: 'generator',
      rate: null,
      failsAt: null,
      searchRate: 400,
      confirms: [],
    });
  });

  test('but one is when the server gives way below the generator', () => {
    const found = search(({ rate }) => (rate > 700 ? SPOILED : rate > 500 && FAIL));
    expect(found).toMatchObject({ outcome: 'found', rate: 497, limitedBy: 'p99' });
  });

  test('when the highest rate allowed passes', () => {
    expect(search(() => false, { ...BOUNDS, maxRate: 250 })).toMatchObject({
      searched: [100, 200, 250],
      outcome: 'max-rate',
      rate: 250,
      failsAt: null,
      limitedBy: 'max-rate',
    });
  });

  test('when the search was cut short', () => {
    const trials = search(() => false).trials.slice(0, 2);
    expect(conclude(trials, 1e5, 'max-time')).toMatchObject({ rate: 200, limitedBy: 'max-time', confirmed: false });
    expect(conclude(trials, 1e5, undefined)).toMatchObject({ outcome: 'interrupted', rate: 200, confirmed: false });
  });
});
