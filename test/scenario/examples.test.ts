import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocksOf, filesIn, PAGES, readPage } from '../docs/pages.js';
import { parseScenario } from '../support/product.js';

const examples = [
  ...filesIn('scenarios', /\.yaml$/).map((file) => [file, readFileSync(file, 'utf8')]),
  ...PAGES.flatMap((page) =>
    blocksOf(readPage(page))
      .map(({ body }, index) => [`${page}, block ${index + 1}`, body])
      .filter(([, body]) => /^arms:/m.test(body)),
  ),
];
const environment = new Proxy({}, { get: (_, name) => (/URL$/.test(String(name)) ? 'http://127.0.0.1:1' : 'value') });

test.each(examples)('%s loads', (_, text) => {
  expect(parseScenario(parse(text, { merge: true }), { environment }).scenario.arms.length).toBeGreaterThan(0);
});
