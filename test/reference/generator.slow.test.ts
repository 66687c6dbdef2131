import { Project } from 'ts-morph';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { FieldTables } from '../../scripts/reference/fields.js';
import { flagsPage } from '../../scripts/reference/flags.js';
import { spelledOut } from '../../scripts/reference/json-schema.js';
import { keyTables, typeWords } from '../../scripts/reference/keys.js';
import { fill, linkProblems, table } from '../../scripts/reference/markdown.js';
import { parseDoc, taggedIn } from '../../scripts/reference/source.js';
import { durationSchema, shareSchema } from '../../src/base/units.js';
import { defineCommand } from '../../src/command/define.js';
import { FEATURES } from '../support/product.js';

function materialOf(text: string) {
  const source = new Project({ useInMemoryFileSystem: true, compilerOptions: { strict: true } });
  const file = source.createSourceFile('/src/one.ts', text);
  const lacking: string[] = [];
  return { source, file, features: [], lacking, lacks: (what: string) => void lacking.push(what) };
}

function fieldPage(text: string, meanings = {}) {
  const { file, lacks, lacking } = materialOf(text);
  const tables = new FieldTables({ at: file, meanings, lacks });
  tables.add('Result', file.getInterfaceOrThrow('Result').getType());
  const page = tables.takeNew().map((section) => tables.render(section, '#'));
  return { page: page.join('\n'), lacking };
}

test('a doc comment has a lead, a rest and tags, of which one may be empty', () => {
  const comment = '/**\n * One\n * line.\n *\n * - more\n * @default `5`, or\n * less\n * @type\n */';
  expect(parseDoc(comment)).toEqual({ lead: 'One line.', rest: '- more', tags: { default: '`5`, or less', type: '' } });
});

test('a tag may describe several names, and ends at the next tag', () => {
  const { source } = materialOf('/**\n * @metric a,b Both of\n * them.\n * @metric c@1% The last.\n */\nconst x = 1;');
  expect(Object.fromEntries(taggedIn(source, 'metric'))).toEqual({
    a: 'Both of them.',
    b: 'Both of them.',
    'c@1%': 'The last.',
  });
});

test.each([
  ['duration', durationSchema.describe('any').optional()],
  ['share', shareSchema.describe('any').optional()],
  ['text or number', z.union([z.string(), z.number()])],
  ['whole number', z.int()],
  ['whole number from 1 to 1,000', z.int().min(1).max(1000)],
  ['number above 0 or a list of them', z.union([z.number().positive(), z.array(z.number().positive())])],
  [
    'list of 2 to 10, each `a` or `b`',
    z
      .array(z.enum(['a', 'b']))
      .min(2)
      .max(10),
  ],
])('a key is said to take: %s', (words, schema) => {
  expect(typeWords(spelledOut(schema))).toBe(words);
});

test("a key's row joins its description to its doc comment, and a key without one is reported", () => {
  const material = materialOf("const keys = {\n/** More.\n * @default `3` */\nredo: z.int().describe('Repeats') };");
  const schema = z.object({
    redo: z.int().optional().describe('Repeats'),
    tls: z.object({ ca: z.string() }).describe('TLS'),
  });
  expect(keyTables(material)(spelledOut(schema)).split('\n').slice(2)).toEqual([
    '| `tls` | map | Required | TLS. |',
    '| `tls.ca` | text | Required |  |',
    '| `redo` | whole number | `3` | Repeats. More. |',
  ]);
  expect(material.lacking).toEqual(['the scenario key tls.ca']);
});

test('a named type has one table, and a type that extends it lists only its own fields', () => {
  const { page, lacking } = fieldPage(
    `
    interface Span {
      /** Start. */ from: number;
      /** End. */ to: number | null;
      /** Unit. */ unit?: 's' | 'ms';
    }
    interface Result extends Span {
      /** Its parts. */ parts: Span[];
      /** The longest. */ longest: Span;
    }`.replaceAll('*/ ', '*/\n'),
  );
  expect(lacking).toEqual([]);
  expect(page).toContain('It has the fields of [Span](#span), and these:');
  expect(page).toContain('| `parts` | list of [Span](#span) | Its parts. |');
  expect(page.match(/^\| `(to|unit\?)`.*/gm)).toEqual([
    '| `to` | number or null | End. |',
    '| `unit?` | `ms` or `s` | Unit. |',
  ]);
});

test('a field is reported unless it, its holder or the common meanings describe it', () => {
  const text = `
    interface Result {
      arm: string;
      bare: number;
      /** Its \`low\` and \`high\`. */
      range: { low: number; high: number };
      /** Only its \`low\`. */
      half: { low: number; other: number }[];
    }`;
  const { page, lacking } = fieldPage(text, { arm: 'The arm.' });
  expect(page).toContain('| `range` | `{low, high}` (each number) |');
  expect(lacking).toContain('the field Result.bare (src/one.ts:4)');
  expect(lacking).toContain('the field Result.half[].other (src/one.ts:8)');
  expect(lacking.filter((what) => /arm|range/.test(what))).toEqual([]);
});

test('a flag without a description is reported, and a hidden command is left out', async () => {
  const command = (usage: string, summary: string | false) => async () => ({
    default: defineCommand({
      usage,
      summary,
      flags: (program) => program.options({ bare: { type: 'string' }, told: { describe: 'Takes <a>', default: 2 } }),
      action: async () => undefined,
    }),
  });
  const features = [
    ...FEATURES,
    { commands: { shown: command('shown', 'Is shown'), unseen: command('unseen', false) } },
  ];
  const material = materialOf('');
  const { commands } = await flagsPage({ ...material, features });
  expect(material.lacking).toContain('the flag bare of shown');
  expect(commands).toContain('| `--told …` | Takes \\<a>. Default: `2`. |');
  expect(commands).not.toContain('## unseen');
});

test('a bar stays inside its cell, and an empty column is left out', () => {
  expect(table(['A', 'B'], [['x|y', '']])).toBe('| A |\n|---|\n| x\\|y |');
});

test('a template and its parts must match', () => {
  expect(fill('a <!-- b -->', { b: '$& c' })).toBe('a $& c');
  expect(() => fill('a', { b: 'c' })).toThrow('no place for "b"');
  expect(() => fill('<!-- b -->', {})).toThrow('nothing fills "b"');
});

test('a heading that stands twice, and a link to none, are reported', () => {
  const pages = { 'docs/a.md': '# Gate\n## `gate`\n[x](b.md#load) [y](#load)', 'docs/b.md': '# Load' };
  expect(linkProblems(new Map(Object.entries(pages)))).toEqual([
    'docs/a.md has two headings #gate',
    'docs/a.md has a link to no heading: #load',
  ]);
});
