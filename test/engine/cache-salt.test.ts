import { expect, test } from 'vitest';
import { runInProcess } from '../support/run.js';
import { serve } from '../support/server.js';

const chat = () =>
  serve(({ flagged }) => ({ choices: [{ message: { content: flagged ? '\n\nunsafe\nS1' : '\n\nsafe' } }] }));

async function saltsOf(load: object, arms: object[] = [{ name: 'llama', guard: 'llama-guard' }]) {
  const { url, seen } = await chat();
  const run = await runInProcess({
    arms: arms.map((arm) => ({ api: 'chat', model: 'm', url, ...arm })),
    load: { rate: 500, ...load },
  });
  const salts = seen.filter(({ raw }) => /Attack|Question/.test(raw)).map(({ json }) => json.cache_salt);
  const uses = [...new Set(salts)].map((salt) => salts.filter((other) => other === salt).length);
  return { ...run, salts, uses };
}

test('the salt is new for every run, cell and pass, also when a pass spans rounds', async () => {
  const first = await saltsOf({ rate: [400, 500], passes: 2, rounds: 5 });
  expect(first.uses).toEqual([40, 40, 40, 40]);
  expect(first.cell.accuracy).toMatchObject({ tp: 40, tn: 40 });
  const again = await saltsOf({ rate: [400, 500], passes: 2, rounds: 5 });
  expect(again.salts.filter((salt) => first.salts.includes(salt))).toEqual([]);
});

test('cold salts each call, and replay none', async () => {
  expect((await saltsOf({ cache: 'cold' })).uses).toEqual(Array(40).fill(1));
  expect((await saltsOf({ cache: 'replay' })).salts).toEqual(Array(40).fill(undefined));
});

test('an arm and its baseline are both salted, with salts of their own', async () => {
  const { uses, salts, summary } = await saltsOf({}, [{ name: 'model' }, { name: 'railed', baseline: 'model' }]);
  expect(uses).toEqual([40, 40]);
  expect(salts).not.toContain(undefined);
  expect(summary.cells.map(({ addedBasis, addedMs }) => [addedBasis, addedMs === null])).toEqual([
    [null, true],
    ['baseline', false],
  ]);
});

test('when the gateway cannot be salted, neither is its baseline', async () => {
  const { salts, codes } = await saltsOf({}, [
    { name: 'model' },
    { name: 'railed', baseline: 'model', server: 'ollama' },
  ]);
  expect(salts).toEqual(Array(80).fill(undefined));
  expect(codes).toContain('unsalted');
});
