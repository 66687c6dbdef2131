import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, ROOT } from './command.js';
import { differences } from './differences.js';
import { recorded } from './openings.js';
import { declaredFields, exportedValues, type Surface, scenarioKeys, treeOf } from './surface.js';

// The fields of comparisons and gates have no exported type; stored-files.test.ts finds each in what is printed.
const released = recorded<Surface>('surface');

const missing = (was: readonly string[], now: readonly string[]): string[] => was.filter((name) => !now.includes(name));

test('the JSON Schema keeps every scenario key and listed value', () => {
  expect(differences(released.scenarioKeys, treeOf(scenarioKeys(ROOT))).figures).toEqual([]);
});

test('the library keeps its values', async () => {
  expect(missing(released.values, await exportedValues(ROOT))).toEqual([]);
});

test('the library keeps its types, and the fields of the summary, of calls and of options', async () => {
  const { errors, fields } = await declaredFields(ROOT, released.types, Object.keys(released.fields));
  expect(errors).toEqual([]);
  expect(differences(released.fields, treeOf(fields)).figures).toEqual([]);
});

test('the command and the entries stay where they are', () => {
  expect(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))).toMatchObject({
    bin: { railgauge: BIN },
    exports: {
      '.': { types: './dist/index.d.ts', default: './dist/index.js' },
      './scenario.schema.json': './scenario.schema.json',
      './package.json': './package.json',
    },
  });
  expect(readFileSync(join(ROOT, BIN), 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
});
