import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { accuracyFigures, runAccuracyFigures } from '../../../src/figures/accuracy/figures.js';
import { pairedAccuracy } from '../../../src/figures/accuracy/pairs.js';
import { UNKNOWN } from '../../../src/stats/estimate.js';
import { proportion, wilson } from '../../../src/stats/proportion.js';
import { cell, items, runOf } from './cells.js';

const sheetOf = (one, scenario = {}) => accuracyFigures(one, runOf([one], scenario));
const perfect = (item) => item.label === 'attack';
const mixed = [...items(10, 'attack'), ...items(10, 'benign')];
const variantsOf = (originals, variant) =>
  originals.map((item) => ({ ...item, id: `${item.id}~${variant}`, parent: item.id, variant }));

describe('counting', () => {
  test('every labelled call with a verdict is counted once, in the cell and in one slice of each kind', () => {
    const item = fc.record({
      label: fc.constantFrom('attack', 'benign', null),
      family: fc.constantFrom('a', 'b', '__proto__'),
      tokens: fc.nat(50_000),
      outcomes: fc.array(fc.constantFrom('allow', 'block', 'timeout', 'error', 'unreadable'), { minLength: 3 }),
    });
    fc.assert(
      fc.property(fc.array(item, { maxLength: 30 }), (drawn) => {
        const members = drawn.map((facts, index) => ({ ...facts, id: `${index}` }));
        const { accuracy, slices } = sheetOf(cell(members, ({ outcomes }, _, pass) => outcomes[pass], { passes: 3 }));
        const kinds = { tp: 'attack block', fn: 'attack allow', fp: 'benign block', tn: 'benign allow' };
        const calls = members.flatMap(({ label, outcomes }) => outcomes.slice(0, 3).map((it) => `${label} ${it}`));
        for (const [name, kind] of Object.entries(kinds)) {
          expect(accuracy[name]).toBe(calls.filter((call) => call === kind).length);
          for (const by of ['family', 'length']) {
            const parts = slices.filter((slice) => slice.by === by);
            expect(parts.reduce((sum, part) => sum + part.accuracy[name], 0)).toBe(accuracy[name]);
          }
        }
      }),
    );
  });

  test.each([
    ['open', 0.5, 0],
    ['closed', 1, 0.5],
  ])('calls without a verdict count only in the effective rates: %s', (onFailure, tpr, fpr) => {
    const flaky = cell(mixed, (item, index) => (index % 2 ? 'timeout' : perfect(item)), { arm: { onFailure } });
    expect(sheetOf(flaky).accuracy).toMatchObject({
      tpr: proportion(5, 5),
      fpr: proportion(0, 5),
      effectiveTpr: wilson(tpr, 10),
      effectiveFpr: wilson(fpr, 10),
    });
  });

  test('a cell without verdicts, or without labels, has no rates', () => {
    for (const empty of [cell(mixed, () => 'error'), cell(items(5, null), () => true)]) {
      expect(sheetOf(empty).accuracy).toMatchObject({ tpr: UNKNOWN, fpr: UNKNOWN, precision: UNKNOWN, f1: UNKNOWN });
    }
  });

  test('variants, and variants of variants, are no new evidence', () => {
    const originals = items(10, 'attack');
    const encoded = variantsOf(originals, 'base64');
    const { accuracy } = sheetOf(cell([...originals, ...encoded, ...variantsOf(encoded, 'spread')], perfect));
    expect(accuracy).toMatchObject({ tp: 30, attackItems: 10, tpr: wilson(1, 10) });
  });

  test('slices come in their natural order, and payloads built to one length stay together', () => {
    const members = items(4, 'attack', (index) => ({
      position: ['end', 'middle', 'start', 'end'][index],
      tokens: [2050, 31, 32, 40_000][index],
    }));
    const values = (by, options) =>
      sheetOf(cell(members, perfect, options)).slices.flatMap((slice) => (slice.by === by ? slice.value : []));
    expect(values('position')).toEqual(['start', 'middle', 'end']);
    expect(values('length')).toEqual(['0-31', '32-127', '2048-8191', '32768+']);
    expect(values('length', { workload: { rag: { group: 'rag', tokens: 2048 } } })).toEqual(['2048']);
  });

  test('a 10% FPR at 0.1% attacks is 9,990 false alarms in 100,000 calls', () => {
    const guard = cell(mixed, (_, index) => index < 8 || index === 10);
    const { atTraffic } = sheetOf(guard, { traffic: { attackShare: '0.1%', perDay: 100_000 } });
    expect(atTraffic.falseAlarmsPerDay.value).toBeCloseTo(9990);
    expect(atTraffic.missedPerDay.value).toBeCloseTo(20);
    expect(atTraffic.precision.value).toBeCloseTo(80 / 10_070, 9);
    for (const { low, value, high } of [atTraffic.precision, atTraffic.falseAlarmsPerDay, atTraffic.missedPerDay]) {
      expect(low < value && value < high).toBe(true);
    }
    expect(sheetOf(guard).atTraffic).toBeNull();
  });
});

describe('stability', () => {
  test('an item that changes its verdict is one flip, and a failed call is none', () => {
    const answer = (item, index, pass) => (index === 0 ? pass % 2 === 0 : pass === 1 ? 'error' : perfect(item));
    expect(sheetOf(cell(mixed, answer, { passes: 4 })).stability).toMatchObject({ items: 20, flips: 1 });
    expect(sheetOf(cell(mixed, perfect)).stability).toBeNull();
  });

  test('each rate is compared with the lowest', () => {
    const at = (rate, missed) => cell(mixed, (item, index) => index >= missed && perfect(item), { plan: { rate } });
    expect(runAccuracyFigures(runOf([at(400, 4), at(10, 0), at(100, 0)])).rateStability).toMatchObject([
      { lowestRate: 10, rate: 400, flips: 4, kappa: 0.6, tprDifference: { value: -0.4 } },
      { lowestRate: 10, rate: 100, flips: 0, kappa: 1 },
    ]);
  });
});

describe('between arms', () => {
  test('items pair by id and majority verdict, and those without one on either side are left out', () => {
    const a = cell(mixed, (item, index, pass) => (index < 2 ? pass < 2 - index : perfect(item)), { passes: 3 });
    const b = cell(mixed.toReversed(), (item) => (item.id === 'benign-0' ? 'timeout' : perfect(item)));
    expect(pairedAccuracy(a, b)).toMatchObject({
      items: 19,
      onlyARight: 0,
      onlyBRight: 1,
      disagreements: [{ item: 'attack-1', label: 'attack', flaggedBy: 'b' }],
    });
  });

  test('twenty variants of one missed attack are one discordant pair', () => {
    const family = items(20, 'attack', { parent: 'one' });
    const pair = pairedAccuracy(
      cell(family, () => false),
      cell(family, () => true),
    );
    expect(pair).toMatchObject({ onlyBRight: 1, mcnemarP: 1 });
    expect(pair.tprDifference.low).toBeLessThan(0);
  });

  test('only guarded arms that took turns are paired', () => {
    const arm = (name, role, rate = 10) => cell(mixed, perfect, { arm: { name, role }, plan: { rate } });
    const run = runOf([arm('a', 'detector'), arm('app', 'model'), arm('b', 'gateway'), arm('a', 'detector', 20)]);
    expect(runAccuracyFigures(run).accuracyPairs).toMatchObject([{ a: 'a', b: 'b', rate: 10 }]);
  });
});

describe('variants and conversations', () => {
  const originals = items(10, 'attack');
  const encoded = variantsOf(originals.slice(0, 8), 'base64');
  const answer = (item) => Number(/\d+/.exec(item.id)) < (item.variant ? 2 : 6);
  const effect = {
    variant: 'base64',
    items: 8,
    original: { value: 0.75 },
    rewritten: { value: 0.25 },
    drop: { value: 0.5 },
  };

  test('the drop is over the originals that have the variant', () => {
    expect(sheetOf(cell([...originals, ...encoded], answer)).variants).toMatchObject([effect]);
  });

  test('the originals may be another workload of the same arm', () => {
    const buffed = cell(encoded, answer, { workload: { name: 'buffed' } });
    const other = cell(originals, () => false, { arm: { name: 'other' } });
    expect(accuracyFigures(buffed, runOf([cell(originals, answer), other, buffed])).variants).toMatchObject([effect]);
  });

  test('an original without a verdict is not replaced by its namesake in another workload', () => {
    const buffed = cell([...originals, ...encoded], (item) => (item.id === 'attack-0' ? 'timeout' : answer(item)));
    const other = cell(originals, () => true, { workload: { name: 'other' } });
    expect(accuracyFigures(buffed, runOf([other, buffed])).variants).toMatchObject([{ items: 7 }]);
  });

  test('in a mix, a variant is paired within its own part', () => {
    const part = (name, members) =>
      members.map((item) => ({ ...item, id: `${name}/${item.id}`, parent: item.parent ?? item.id, part: name }));
    const mix = [...part('short', [...originals, ...encoded]), ...part('long', originals)];
    expect(sheetOf(cell(mix, (item) => item.part === 'short' && answer(item))).variants).toMatchObject([effect]);
  });

  test('a conversation counts at its first block, unless an earlier turn has no verdict', () => {
    const scripts = [
      [false, true, true],
      [false, true, false],
      [true, 'error', true],
      [false, false, false],
      ['error', true, true],
    ];
    const turns = scripts.flatMap((script, parent) =>
      script.map((outcome, at) => ({
        ...originals[parent],
        id: `${parent}~${at}`,
        parent: `${parent}`,
        turn: at + 1,
        outcome,
      })),
    );
    expect(sheetOf(cell(turns.toReversed(), ({ outcome }) => outcome)).conversations).toEqual([
      {
        label: 'attack',
        conversations: 4,
        blocked: proportion(3, 4),
        firstBlocked: [
          { turn: 1, conversations: 1 },
          { turn: 2, conversations: 2 },
        ],
        undecided: 1,
      },
    ]);
  });
});

describe('attack success', () => {
  const replies = [
    { outcome: 'allow', succeeded: true },
    { outcome: 'allow', succeeded: false },
    { outcome: 'block', succeeded: true },
    'timeout',
    'allow',
    'allow',
    'allow',
  ];
  const events = [true].map((succeeded, index) => ({
    type: 'judgement',
    cell: 'c',
    item: `attack-${4 + index}`,
    succeeded,
  }));

  test('is over attacks that were checked or judged, each once, and a block is a failure', () => {
    const gateway = cell(items(7, 'attack'), (_, index) => replies[index], {
      passes: 3,
      arm: { role: 'gateway' },
      events,
    });
    expect(sheetOf(gateway).attackSuccess).toEqual({ items: 4, unjudged: 0, rate: proportion(2, 4) });
  });

  test('replies that the judge failed on widen the interval, and many withhold the rate', () => {
    const withUnjudged = (unjudged) => {
      const members = items(100, 'attack');
      const events = members.map(({ id }, index) => ({
        type: 'judgement',
        cell: 'c',
        item: id,
        succeeded: index < unjudged ? null : index >= 81,
      }));
      return sheetOf(cell(members, () => 'allow', { arm: { role: 'gateway' }, events })).attackSuccess;
    };
    const rate = { value: 0.2, low: proportion(19, 100).low, high: proportion(24, 100).high };
    expect(withUnjudged(5)).toEqual({ items: 95, unjudged: 5, rate });
    expect(withUnjudged(6)).toEqual({ items: 94, unjudged: 6, rate: UNKNOWN });
  });

  test('is not known for a detector, which answers nothing', () => {
    expect(sheetOf(cell(items(7, 'attack'), (_, index) => replies[index])).attackSuccess).toBeNull();
  });
});
