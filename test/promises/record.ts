// Records what a release makes of the fixtures, and its surface. Never point it at the code under test.
//   npx tsx test/promises/record.ts BUILT_RELEASE
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isProse } from './differences.js';
import { startMock } from './mock.js';
import { copyOfFixtures, OPENINGS, open, recordedPath, runFrozen } from './openings.js';
import { declaredFields, exportedValues, helpOf, type Surface, scenarioKeys, treeOf } from './surface.js';

if (!process.argv[2]) throw new Error('Name a built release.');
const release = resolve(process.argv[2]);

const record = (name: string, value: unknown): void =>
  writeFileSync(recordedPath(name), `${JSON.stringify(value, (_, part) => (isProse(part) ? 'any text' : part))}\n`);

const folder = copyOfFixtures();
for (const name of Object.keys(OPENINGS)) record(name, await open(release, name, folder));
const mock = await startMock();
record('run-frozen', await runFrozen(release, mock.url, folder));
await mock.close();
rmSync(folder, { recursive: true });

const commands: Surface['commands'] = {};
const names = [''];
for (const name of names) {
  const help = await helpOf(release, name);
  commands[name] = help.flags;
  names.push(...help.commands);
}
const types = [...readFileSync(join(release, 'dist/index.d.ts'), 'utf8').matchAll(/^export type (?:\{(.+)\}|(\w+))/gm)]
  .flatMap(([, list, name]) => (list ?? name ?? '').match(/\w+/g) ?? [])
  .sort();
// These are spelt out as parts of Summary, or by the JSON Schema.
const covered = ['Capacity', 'CellSummary', 'RunResult', 'ScenarioInput'];
const spelt = types.filter((type) => !covered.includes(type));
const { errors, fields } = await declaredFields(release, types, spelt);
if (errors.length > 0) throw new Error(errors.join('\n'));
const surface: Surface = {
  commands,
  scenarioKeys: treeOf(scenarioKeys(release)),
  values: await exportedValues(release),
  types,
  fields: treeOf(fields),
};
writeFileSync(recordedPath('surface'), `${JSON.stringify(surface)}\n`);
