import { describe, expect, test } from 'vitest';
import { servingFigures, servingWarnings } from '../../../src/figures/serving/figures.js';
import { cell, items, runOf } from '../accuracy/cells.js';

const sized = (...sizes: number[]) => items(sizes.length, 'benign', (index) => ({ tokens: sizes[index] }));
const prompts = sized(10, 20, 30, 40);

function served(members, fields, { cache = 'template', passes = 1, ...arm } = {}) {
  const answer = (item, _, pass) => ({ outcome: 'allow', ...fields(item.tokens, pass) });
  return cell(members, answer, { passes, arm: { cacheControl: 'salt', ...arm }, plan: { cache, passes } });
}
const codes = (cells, arms: object[] = []) => servingWarnings(runOf(cells, { arms })).map(({ code }) => code);

describe('the cached share', () => {
  const TEMPLATE = 400;
  const guard = (cached: (tokens: number, pass: number) => number, options = {}) =>
    served(prompts, (tokens, pass) => ({ promptTokens: TEMPLATE + tokens, cachedTokens: cached(tokens, pass) }), {
      passes: 3,
      ...options,
    });
  const replayed = (tokens: number, pass: number) => (pass === 0 ? TEMPLATE : TEMPLATE + tokens - 1);

  test('may be high when it is only the template', () => {
    expect(codes([guard(() => TEMPLATE)])).toEqual([]);
  });

  test('shows a salt that was ignored', () => {
    expect(codes([guard(replayed)])).toEqual(['cache-hit']);
    expect(codes([guard(replayed)], [{ name: 'guard', sees: 'user' }])).toEqual(['cache-hit']);
  });

  test('leaves the naming of the cell to the report', () => {
    const [warning] = servingWarnings(runOf([guard(replayed)], { arms: [] }));
    expect(warning.cell).toBe('guard/prompts@10');
    expect(warning.message).not.toContain(warning.cell);
  });

  test('shows a cache that was warm before the first pass', () => {
    expect(codes([guard((tokens) => TEMPLATE + tokens - 1)])).toEqual(['cache-hit']);
  });

  test.each([{ cache: 'cold' }, { cacheControl: 'off' }])('must be next to nothing under %j', (options) => {
    expect(codes([guard(() => TEMPLATE, options)])).toEqual(['cache-hit']);
    expect(codes([guard(() => 1, options)])).toEqual([]);
  });

  test('must be something under replay', () => {
    expect(codes([guard(replayed, { cache: 'replay' })])).toEqual([]);
    expect(codes([guard(() => 0, { cache: 'replay' })])).toEqual(['cache-unused']);
  });
});

describe('silent truncation', () => {
  const capped = (tokens: number) => ({ promptTokens: Math.min(512, tokens + 2) });

  test.each([
    ['payloads of one size, all cut', sized(2000, 2001, 1999), capped],
    ['a few items a little over the limit', sized(100, 520, 600, 700), capped],
    ['a template that drops the text', prompts, () => ({ promptTokens: 190 })],
  ])('is seen in %s', (_, members, fields) => {
    expect(codes([served(members, fields)])).toEqual(['silent-truncation']);
  });

  test.each([
    ['items under the limit', sized(100, 300, 500), capped],
    ['whole payloads of one size', sized(2000, 2000, 2000), (tokens) => ({ promptTokens: tokens + 200 })],
    ['a leaner tokenizer', sized(300, 900, 2000), (tokens) => ({ promptTokens: tokens * 0.75 })],
  ])('is not seen in %s', (_, members, fields) => {
    expect(codes([served(members, fields)])).toEqual([]);
  });

  test('is seen in calls that got no verdict', () => {
    const cut = served(sized(2000), () => ({ outcome: 'unreadable', promptTokens: 250 }));
    expect(codes([cut])).toEqual(['silent-truncation']);
  });

  test('is seen in one item that was cut a little, to fill the context', () => {
    const run = runOf([served(sized(1200), () => ({ promptTokens: 1018 }))]);
    expect(servingWarnings(run)).toEqual([]);
    const events = [{ type: 'server', arm: 'guard', contextTokens: 1024 }];
    expect(servingWarnings({ ...run, events })).toMatchObject([{ code: 'silent-truncation' }]);
  });

  test('is not seen when the arm was sent only a part, or counts several prompts', () => {
    expect(codes([served(sized(2000), capped)], [{ name: 'guard', sees: 'user' }])).toEqual([]);
    expect(codes([served(sized(2000), capped, { api: 'nemo' })])).toEqual([]);
  });
});

describe('two arms', () => {
  const pair = (a: object, b: object, arm = {}) => [
    served(prompts, (tokens) => ({ promptTokens: tokens, ...a }), { name: 'a' }),
    served(prompts, (tokens) => ({ promptTokens: tokens + 9, ...b }), { name: 'b', ...arm }),
  ];
  const guards = (a: string, b: string) => [
    { name: 'a', guard: a },
    { name: 'b', guard: b },
  ];

  test('that ask one model alike must count alike', () => {
    expect(codes(pair({ model: 'm' }, { model: 'm' }))).toEqual(['prompt-tokens-differ']);
    expect(codes(pair({}, {}), guards('llama-guard', 'llama-guard'))).toEqual(['prompt-tokens-differ']);
  });

  test('with different models or prompts need not', () => {
    expect(codes(pair({ model: 'm' }, { model: 'n' }))).toEqual([]);
    expect(codes(pair({ model: 'm' }, { model: 'm' }), guards('flowjudge', 'glider'))).toEqual([]);
  });

  const wrapped = (base: object, railed: (tokens: number) => object) => [
    served(prompts, () => base, { name: 'model' }),
    served(prompts, railed, { name: 'railed', baseline: 'model' }),
  ];

  test('of which one is the baseline must answer with the same model, at the same length', () => {
    const base = { model: 'm', outputChars: 100 };
    expect(codes(wrapped(base, () => ({ model: 'm', outputChars: 104 })))).toEqual([]);
    expect(codes(wrapped(base, () => ({ model: 'n', outputChars: 100 })))).toEqual(['model-differs']);
    expect(codes(wrapped(base, () => ({ model: 'm', outputChars: 300 })))).toEqual(['output-lengths-differ']);
  });

  test("are not compared on a block's short message", () => {
    const railed = (tokens: number) => (tokens > 20 ? { outcome: 'block', outputChars: 5 } : { outputChars: 100 });
    expect(codes(wrapped({ outputChars: 100 }, railed))).toEqual([]);
  });
});

test("a name that SGLang only echoes is held against the server's list", () => {
  const arms = [
    { name: 'model', model: 'guard' },
    { name: 'typo', model: 'nope', baseline: 'model' },
  ];
  const cells = arms.map(({ model, ...arm }) => served(prompts, () => ({ model }), arm));
  const events = arms.map(({ name }) => ({ type: 'server', arm: name, name: 'sglang', model: 'guard' }));
  const run = { ...runOf(cells, { arms }), events };
  expect(servingWarnings(run)).toMatchObject([{ code: 'wrong-model', cell: 'typo/prompts@10' }]);
  expect(servingFigures(cells[1], run).serving.server.model).toBe('guard');
});
