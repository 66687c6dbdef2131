import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { summariseRun } from '../../src/index.js';
import { scratch } from '../support/cli.js';

async function damageWith(event: object) {
  const folder = scratch();
  cpSync('test/promises/fixtures/plain', folder, { recursive: true });
  appendFileSync(join(folder, 'events.jsonl'), `${JSON.stringify(event)}\n`);
  const { warnings, cells } = await summariseRun(folder);
  expect(cells).toMatchObject([{ calls: 60 }]);
  return warnings.filter(({ code }) => code === 'damaged-log').map(({ message }) => message);
}

const WHOLE = { type: 'inFlight', cell: 'guard/prompts/40', round: 0, atMs: 0, forMs: 1, mean: 1, max: 1 };

test('a whole event of a known type is no damage', async () => {
  expect(await damageWith(WHOLE)).toEqual([]);
});

test.each([
  ['of an unknown type', { ...WHOLE, type: 'inFligth' }],
  ['with no type', { ...WHOLE, type: undefined }],
  ['with a field missing', { ...WHOLE, mean: undefined }],
  ['with a field of the wrong type', { ...WHOLE, mean: '1' }],
])('an event %s is reported, and costs no call', async (_, event) => {
  expect(await damageWith(event)).toEqual([expect.stringContaining('1 line of events.jsonl')]);
});
