import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import { BIN, commandsIn, jsonOf, node, ROOT, railgauge } from '../promises/command.js';
import { STEADY_CLOCK } from '../support/lateness.js';
import { expectMeasured, scenarioFolder } from '../support/run.js';
import { serveSlowly } from '../support/server.js';

describe.each([
  ['faults', 'capacity'],
  ['capacity', 'faults'],
])('without the folder of %s and its lines in the list', (gone, kept) => {
  let root: string;

  beforeAll(async () => {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'railgauge-without-')));
    for (const entry of ['src', 'scripts', 'payloads', 'scenarios', 'package.json', 'tsconfig.json']) {
      cpSync(join(ROOT, entry), join(root, entry), { recursive: true });
    }
    symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(root, 'node_modules'), 'junction');
    rmSync(join(root, 'src/features', gone), { recursive: true });
    const list = join(root, 'src/features/list.ts');
    const statements = readFileSync(list, 'utf8').split(/(?<=;\n)/);
    writeFileSync(list, statements.filter((statement) => !statement.includes(`'./${gone}/`)).join(''));
    // The compiler checks the types as it builds.
    expect(await node(['node_modules/typescript/bin/tsc'], root)).toMatchObject({ code: 0, stdout: '' });
    expect(await node(['scripts/bundle.mjs'], root)).toMatchObject({ code: 0, stderr: '' });
  }, 300_000);

  afterAll(() => rmSync(root, { recursive: true, force: true }));

  test('only its commands are gone', async () => {
    const commands = commandsIn((await railgauge(root, '--help', root)).stdout);
    expect(commands).not.toContain(gone);
    expect(commands).toEqual(expect.arrayContaining(['run', 'gate', kept]));
  });

  test('a run is measured and reported', async () => {
    const cwd = scenarioFolder({ arms: [{ name: 'guard', api: 'moderations', url: (await serveSlowly(200)).url }] });
    const args = [join(root, BIN), 'run', 'scenario.json', '--json', '--out', 'out'];
    const ended = await node(args, cwd, { NODE_OPTIONS: STEADY_CLOCK });
    const summary = jsonOf<Summary>(ended);
    expectMeasured({ ...ended, code: ended.code as number, summary });
    expect(summary.cells).toMatchObject([{ calls: 40, accuracy: { tp: 20, tn: 20 } }]);
    expect(readFileSync(join(cwd, 'out/report.html'), 'utf8')).toContain('<svg');
  });
});
