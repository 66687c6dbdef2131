import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { node, ROOT } from '../promises/command.js';
import { scratch } from '../support/cli.js';

async function check(files: Record<string, string>) {
  const root = scratch();
  for (const [file, source] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), source);
  }
  const { code, stdout } = await node(['--import', 'tsx', 'scripts/check-imports.ts', root], ROOT);
  return { code, lines: stdout.trim().split('\n').sort() };
}

test('what the layout allows passes', async () => {
  const files = {
    'base/a.ts': "import type { B } from './b.js';",
    'base/b.ts': "import { a } from './a.js';",
    'load/socket.ts': "import { connect } from 'node:net';\nimport { a } from '../base/a.js';",
    'features/one/index.ts': "import { two } from '../two/index.js';\nfetch(url);",
    'features/two/index.ts': "export { two } from './inner.js';",
    'features/two/inner.ts': '',
    'features/list.ts': "add(() => import('./one/index.js'));",
    'cli/main.ts': "import '../features/list.js';",
  };
  expect(await check(files)).toEqual({ code: 0, lines: ['Imports of 8 files are in order.'] });
});

test('each thing that it forbids is named', async () => {
  const later = 'imports engine/plan.ts, which is in a later layer';
  const offences: [file: string, source: string, problem: string][] = [
    ['base/named.ts', "import {\n  a,\n  b,\n} from '../engine/plan.js';", later],
    ['base/typed.ts', "import type { A } from '../engine/plan.js';", later],
    ['base/bare.ts', "import '../engine/plan.js';", later],
    ['base/passed-on.ts', "export * from '../engine/plan.js';", later],
    ['base/lazy.ts', "const plan = await import('../engine/plan.js');", later],
    ['stats/socket.ts', "import { connect } from 'node:net';", 'may not import node:net'],
    ['render/remote.ts', 'await fetch(url);', 'may not call fetch'],
    ['utils/any.ts', '', 'its folder is not in the list of layers'],
    ['engine/knows.ts', "import '../features/a/index.js';", 'imports features/a/index.ts, which is in a later layer'],
    [
      'cli/main.ts',
      "import '../features/a/index.js';",
      'imports features/a/index.ts; only the list may name a feature',
    ],
    ['features/c/all.ts', "import '../list.js';", 'imports the list; a feature is handed the others'],
    ['features/c/pries.ts', "import '../a/inner.js';", "imports features/a/inner.ts, and not that feature's index"],
  ];
  const { code, lines } = await check({
    ...Object.fromEntries(offences),
    'corpus/x.ts': "import './y.js';",
    'corpus/y.ts': "import './x.js';",
    'features/a/inner.ts': "import '../b/index.js';",
    'features/b/inner.ts': "import '../a/index.js';",
  });
  expect(code).toBe(1);
  const isCircle = (line: string) => line.startsWith('a circle: ');
  expect(lines.filter((line) => !isCircle(line))).toEqual(
    offences.map(([file, , problem]) => `${file}: ${problem}`).sort(),
  );
  expect(lines.filter(isCircle)).toEqual([
    expect.stringMatching(/: (a → b → a|b → a → b)$/),
    expect.stringMatching(/corpus\/x\.ts → corpus\/y\.ts/),
  ]);
});
