// Data flows one way: a folder of src/ imports only the folders before it in LAYERS.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const LAYERS = [
  'input',
  'stats',
  'load',
  'corpus',
  'guardrails',
  'scenario',
  'store',
  'analysis',
  'report',
  'serve',
  'experiment',
  'cli',
  'index.ts',
];
const MAY_OPEN_SOCKETS = /^(load\/|serve\/|experiment\/|corpus\/.*download)/;
const SOCKET_MODULES = /^(node:(net|tls|https?|http2|dgram)|autocannon)$/;

function problemsIn(file: string, source: string): string[] {
  const layer = LAYERS.indexOf(file.split('/')[0] ?? '');
  if (layer < 0) return ['its folder is not in the list of layers'];
  const problems: string[] = [];
  for (const [, target = ''] of source.matchAll(/(?:\bfrom |\bimport\(|^import )'([^']+)'/gm)) {
    if (SOCKET_MODULES.test(target) && !MAY_OPEN_SOCKETS.test(file)) problems.push(`may not import ${target}`);
    if (!target.startsWith('.')) continue;
    const folder = posix.join(posix.dirname(file), target).split('/')[0]?.replace(/\.js$/, '.ts') ?? '';
    if (LAYERS.indexOf(folder) > layer) problems.push(`imports ${target}, which is in a later layer`);
  }
  if (/(?<![.\w])fetch\(/.test(source) && !MAY_OPEN_SOCKETS.test(file)) problems.push('may not call fetch');
  return problems;
}

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true, encoding: 'utf8' })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));
const problems = files.flatMap((file) =>
  problemsIn(file, readFileSync(`${root}/${file}`, 'utf8')).map((problem) => `${root}/${file}: ${problem}`),
);
console.log(problems.join('\n') || `Imports of ${files.length} files are in order.`);
process.exitCode = problems.length > 0 ? 1 : 0;
