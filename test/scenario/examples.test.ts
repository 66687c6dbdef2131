import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseScenario } from '../support/product.js';

const filesIn = (folder: string, ending: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name));
const pages = ['README.md', ...filesIn('docs', /\.md$/)];
const examples = [
  ...filesIn('scenarios', /\.yaml$/).map((file) => [file, readFileSync(file, 'utf8')]),
  ...pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/```yaml\n(.*?)```/gs)]
      .map(([, block], index) => [`${page}, block ${index + 1}`, block])
      .filter(([, block]) => /^arms:/m.test(block)),
  ),
];
const environment = new Proxy({}, { get: (_, name) => (/URL$/.test(String(name)) ? 'http://127.0.0.1:1' : 'value') });

test.each(examples)('%s loads', (_, text) => {
  expect(parseScenario(parse(text, { merge: true }), { environment }).scenario.arms.length).toBeGreaterThan(0);
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const links = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#\s]+)[^)]*\)/g)].map(
    ([, target]) => target,
  );
  expect(links.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
