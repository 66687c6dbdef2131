// Writes docs/reference/ and scenario.schema.json from the code. With --check it writes nothing, and fails if one of
// them is stale. Either way it fails if a flag, key, field or warning has no description.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import '../../src/features/list.js';
import { allFeatures } from '../../src/product/registry.js';
import { adaptersPage } from './adapters.js';
import { flagsPage } from './flags.js';
import { publishedSchema } from './json-schema.js';
import { fill, linkProblems } from './markdown.js';
import { outputsPage } from './outputs.js';
import type { Material, Page } from './page.js';
import { scenarioPage } from './scenario.js';
import { readSource } from './source.js';
import { warningsPage } from './warnings.js';

const PAGES: Record<string, Page> = {
  flags: flagsPage,
  scenario: scenarioPage,
  adapters: adaptersPage,
  outputs: outputsPage,
  warnings: warningsPage,
};

const problems = new Set<string>();
const material: Material = {
  source: readSource(),
  features: await allFeatures(),
  lacks: (what) => problems.add(`No description: ${what}`),
};

const files = new Map([['scenario.schema.json', `${JSON.stringify(publishedSchema(material.features), null, 2)}\n`]]);
for (const [name, page] of Object.entries(PAGES)) {
  const template = `scripts/reference/pages/${name}.md`;
  const text = fill(readFileSync(template, 'utf8'), await page(material));
  files.set(
    `docs/reference/${name}.md`,
    `<!-- \`npm run reference\` writes this from src/ and ${template}. -->\n${text}`,
  );
}

for (const problem of linkProblems(files)) problems.add(problem);

if (process.argv.includes('--check')) {
  for (const [path, text] of files) {
    if (!existsSync(path) || readFileSync(path, 'utf8') !== text) problems.add(`${path} is stale: npm run reference`);
  }
} else {
  mkdirSync('docs/reference', { recursive: true });
  for (const [path, text] of files) writeFileSync(path, text);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.size > 0 ? 1 : 0;
