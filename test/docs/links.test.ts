import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../promises/command.js';
import { filesIn, linksOf, PAGES, readPage } from './pages.js';

/** As GitHub makes them from headings. */
const anchorsOf = (text: string): string[] =>
  [...text.replace(/^```[\s\S]*?^```$/gm, '').matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/\]\([^)]*\)/g, '')
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(target: string, from: string): boolean {
  const [path, anchor] = target.split('#');
  const file = path ? join(dirname(from), path) : from;
  return existsSync(join(ROOT, file)) && (anchor === undefined || anchorsOf(readPage(file)).includes(anchor));
}

const readmes = ['reports', 'integrations', 'payloads'].flatMap((folder) => filesIn(folder, /README\.md$/));

test.each([...PAGES, ...readmes])('the links of %s lead somewhere', (page) => {
  expect(linksOf(readPage(page)).filter((target) => !leadsSomewhere(target, page))).toEqual([]);
});

test('the README links to every page', () => {
  expect(PAGES.filter((page) => page !== 'README.md' && !linksOf(readPage('README.md')).includes(page))).toEqual([]);
});

test('every page that the code and the examples name exists', () => {
  const named = ['src', 'scenarios', 'integrations', 'bench', 'scripts']
    .flatMap((folder) => filesIn(folder, /(\.(ts|mjs|py|ya?ml)|Dockerfile)$/))
    .flatMap((file) =>
      (readPage(file).match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? []).map((path) => ({ file, path })),
    );
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter(({ path }) => !leadsSomewhere(path, 'README.md'))).toEqual([]);
});
