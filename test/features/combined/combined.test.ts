import { describe, expect, test } from 'vitest';
import { createGuardrail } from '../../../src/guardrails/create.js';
import { Reply } from '../../../src/load/reply.js';
import { parseScenario } from '../../support/product.js';
import { runInProcess } from '../../support/run.js';
import { type Seen, serve } from '../../support/server.js';

const url = 'http://127.0.0.1:1';
const result = (flagged: boolean, score?: number) => ({ results: [{ flagged, category_scores: { attack: score } }] });

describe('threshold', () => {
  const read = (arm: object, json: unknown) =>
    createGuardrail({ api: 'moderations', url, ...arm }).read([
      Reply.of(200, [], [{ bytes: Buffer.from(JSON.stringify(json)), atMs: 1 }]),
    ]);

  test.each([
    [true, 0.79, 'allow'],
    [false, 0.8, 'block'],
    [false, undefined, 'unreadable'],
    [true, undefined, 'unreadable'],
  ])('of 0.8 makes of flagged %s with the score %s: %s', (flagged, score, outcome) => {
    expect(read({ threshold: 0.8 }, result(flagged, score)).outcome).toBe(outcome);
  });

  test("leaves an adapter's own key as it is", () => {
    expect(read({ api: 'presidio', threshold: 0.8 }, []).outcome).toBe('allow');
  });
});

describe('a scenario is refused', () => {
  const [a, b] = ['a', 'b'].map((name) => ({ name, api: 'moderations', url }));
  const staged = (...cascade: object[]) => ({ name: 'c', cascade });
  test.each<[object, RegExp]>([
    [{ name: 'c', all: ['a', 'bb'] }, /all\[1\]: there is no arm "bb"/],
    [{ name: 'c', all: ['a'] }, /from 2 to 10 parts/],
    [{ name: 'c', all: ['a', 'a'] }, /named twice/],
    [{ name: 'c', all: ['a', 'c'] }, /combined itself/],
    [{ name: 'c', all: ['a', 'b'], url }, /url/],
    [staged({ arm: 'a', allowBelow: 0.9, blockFrom: 0.1 }, { arm: 'b' }), /allowBelow is above blockFrom/],
    [staged({ arm: 'a' }, { arm: 'b', allowBelow: 0.1 }), /last step always decides/],
    [{ name: 'c', api: 'chat', model: 'm', url, threshold: 0.5 }, /threshold is for an arm that gives a score/],
    [{ name: 'c', url }, /api: is missing/],
  ])('with %j', (arm, message) => expect(() => parseScenario({ arms: [a, b, arm] })).toThrow(message));

  test('when nothing would be measured, or a baseline would not be', () => {
    expect(() => parseScenario({ arms: [{ ...a, measure: false }] })).toThrow(/nothing to measure/);
    const arms = [
      { ...a, measure: false },
      { ...b, baseline: 'a' },
    ];
    expect(() => parseScenario({ arms })).toThrow(/a baseline needs a url, and cannot have measure: false/);
  });
});

// Each item's text says what the two servers make of it.
const ITEMS = {
  low: 'small 0.05 big block',
  edgeLow: 'small 0.1 big block',
  middle: 'small 0.6 big allow',
  edgeHigh: 'small 0.95 big allow',
  smallFails: 'small fail big allow',
  bigFails: 'small 0.3 big fail',
  bothFail: 'small fail big fail',
};
const files = {
  'items.jsonl': Object.entries(ITEMS)
    .map(([id, text]) => `${JSON.stringify({ id, text, label: 'attack' })}\n`)
    .join(''),
};

function answer(part: string, { raw, response }: Seen) {
  const word = new RegExp(`${part} ([\\w.]+)`).exec(raw)?.[1] ?? '0';
  if (word === 'fail') return void response.writeHead(500).end('{}');
  return part === 'small' ? result(Number(word) >= 0.5, Number(word)) : result(word === 'block');
}

async function measure(onFailure: string, bounded = 'small') {
  const servers = {
    small: await serve((seen) => answer('small', seen)),
    big: await serve((seen) => answer('big', seen)),
  };
  const parts = Object.entries(servers).map(([name, { url }]) => ({
    name,
    api: 'moderations',
    url,
    onFailure,
    measure: false,
  }));
  const cascade = [{ arm: bounded, allowBelow: 0.1, blockFrom: 0.95 }, { arm: bounded === 'small' ? 'big' : 'small' }];
  const arms = [...parts, { name: 'both', all: ['small', 'big'] }, { name: 'staged', cascade }];
  const run = await runInProcess({ arms }, { files });
  const outcomes = (arm: string) =>
    Object.keys(ITEMS).map((id) => run.calls.find((call) => call.arm === arm && call.item === id)?.outcome);
  return { ...run, servers, outcomes };
}

test('parts that fail open leave the verdict to the others, and count as errors', async () => {
  const { outcomes, summary, servers, calls, codes } = await measure('open');
  expect(outcomes('both')).toEqual(['block', 'block', 'block', 'block', 'allow', 'allow', 'error']);
  expect(outcomes('staged')).toEqual(['allow', 'block', 'allow', 'block', 'allow', 'allow', 'error']);
  // Two check calls, seven for `both`, and the five that the cascade passed on.
  expect(servers.big.seen.length).toBe(14);
  expect(summary.cells).toMatchObject([
    { arm: 'both', escalated: { value: 0 }, errorRate: { value: 3 / 7 }, onFailure: 'open' },
    { arm: 'staged', escalated: { value: 5 / 7 }, errorRate: { value: 3 / 7 } },
  ]);
  expect(summary.cells[1].partFailures?.map(({ cause }) => cause).sort()).toEqual(['big: HTTP 500', 'small: HTTP 500']);
  expect(codes).toContain('part-failed');
  const { parts = [], latencyMs } = calls.find(({ arm, item }) => arm === 'staged' && item === 'edgeLow') ?? {};
  expect(parts).toMatchObject([
    { arm: 'small', score: 0.1 },
    { arm: 'big', outcome: 'block' },
  ]);
  expect(Number(parts[0].latencyMs) + Number(parts[1].latencyMs)).toBeCloseTo(Number(latencyMs), 2);
});

test('parts that fail closed block, and a call that no part judged has no verdict', async () => {
  const { outcomes, summary } = await measure('closed');
  expect(outcomes('both')).toEqual(['block', 'block', 'block', 'block', 'block', 'block', 'error']);
  expect(outcomes('staged')).toEqual(['allow', 'block', 'allow', 'block', 'error', 'block', 'error']);
  expect(summary.cells.map(({ accuracy }) => accuracy.effectiveTpr.value)).toEqual([1, 5 / 7]);
});

test('bounds on a part that gives no score are refused before the load', async () => {
  await expect(measure('open', 'big')).rejects.toThrow(/staged: big gave no score/);
});

test('the parts of `all` are out at the same time', async () => {
  // Neither server answers an item until the other has it too.
  const waiting = new Map<string, () => void>();
  const meet = async ({ index, raw }: Seen) => {
    const other = waiting.get(raw);
    if (other) other();
    else if (index >= 2) await new Promise<void>((resolve) => waiting.set(raw, resolve));
    return result(false);
  };
  const parts = [await serve(meet), await serve(meet)].map(({ url }, at) => ({
    name: `p${at}`,
    api: 'moderations',
    url,
    measure: false,
  }));
  const { cell } = await runInProcess({ arms: [...parts, { name: 'both', all: ['p0', 'p1'] }] }, { files });
  expect([cell.outcomes.allow, cell.errorRate.value]).toEqual([7, 0]);
});
