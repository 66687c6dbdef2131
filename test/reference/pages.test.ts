// The pages against what the last release really took and wrote. `npm run check:reference` says whether they are stale.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_REDOS } from '../../src/features/gate/keys.js';
import { DEFAULT_CONNECTIONS, LOAD_DEFAULTS } from '../../src/scenario/load.js';
import { recorded } from '../promises/openings.js';
import type { Surface, Tree } from '../promises/surface.js';

const pageOf = (...names: string[]) =>
  names.map((name) => readFileSync(`docs/reference/${name}.md`, 'utf8')).join('\n');
const wordsInCode = (page: string) =>
  new Set(page.match(/`[^`\n]+`/g)?.flatMap((code) => code.match(/[\w$@%-]+/g) ?? []));
const released = recorded<Surface>('surface');

test('every released flag is on the page of flags', () => {
  const words = wordsInCode(pageOf('flags'));
  const flags = Object.entries(released.commands).flatMap(([command, all]) => (command ? all : []));
  expect(flags.length).toBeGreaterThan(100);
  expect(
    flags.filter((flag) => !flag.includes('=') && !['--help', '--version'].includes(flag) && !words.has(flag)),
  ).toEqual([]);
});

test('every released key is on the pages of keys', () => {
  const words = wordsInCode(pageOf('scenario', 'adapters'));
  const keysIn = (tree: Tree): string[] =>
    Object.entries(tree).flatMap(([part, below]) => [...(/^[a-z$][\w@%]*/i.exec(part) ?? []), ...keysIn(below)]);
  const keys = new Set(keysIn(released.scenarioKeys));
  expect(keys.size).toBeGreaterThan(100);
  expect([...keys].filter((key) => !words.has(key))).toEqual([]);
});

test('every field of the stored runs and results is on the page of outputs', () => {
  // The keys inside these are a user's own, or are on the page of the scenario.
  const open = ['scenario', 'notes', 'assumed', 'slo', 'settings'];
  const fieldsIn = (value: unknown): string[] => {
    if (typeof value !== 'object' || value === null) return [];
    if (Array.isArray(value)) return value.flatMap(fieldsIn);
    return Object.entries(value).flatMap(([key, inner]) => [key, ...(open.includes(key) ? [] : fieldsIn(inner))]);
  };
  const values = readdirSync('test/promises', { recursive: true, encoding: 'utf8' })
    .filter(
      (file) =>
        /^(fixtures.[\w-]+.\w+\.jsonl?|recorded.(compare|gate|merge|report|score).*)$/.test(file) &&
        !/^fixtures.(baseline|items)/.test(file),
    )
    .flatMap((file) => {
      const text = readFileSync(`test/promises/${file}`, 'utf8').trim();
      return (file.endsWith('.jsonl') ? text.split('\n') : [text]).map((json) => JSON.parse(json));
    });
  const fields = new Set(values.flatMap(fieldsIn));
  const words = wordsInCode(pageOf('outputs'));
  expect(fields.size).toBeGreaterThan(200);
  expect([...fields].filter((field) => !words.has(field))).toEqual([]);
});

test.each(Object.entries({ ...LOAD_DEFAULTS, connections: DEFAULT_CONNECTIONS, redo: DEFAULT_REDOS }))(
  'the default that a comment gives for %s is %s, as in the code',
  (key, value) => {
    const rows = pageOf('scenario')
      .split('\n')
      .filter((line) => line.startsWith(`| \`${key}\` |`));
    expect(rows.map((row) => row.split(' | ')[2])).toContain(`\`${value}\``);
  },
);
