// Data flows one way: a folder of src/ imports only the folders before it in LAYERS.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const LAYERS = [
  'base',
  'stats',
  'load',
  'sender',
  'corpus',
  'guardrails',
  'scenario',
  'store',
  'serve',
  'engine',
  'figures',
  'render',
  'product',
  'command',
  'features',
  'cli',
  'index.ts',
];
const LIST = 'features/list.ts';
const MAY_OPEN_SOCKETS = /^(load\/|sender\/|serve\/|engine\/|features\/|corpus\/.*download)/;
const SOCKET_MODULES = /^(node:(net|tls|https?|http2|dgram)|autocannon)$/;
const IMPORT = /^(?:import|export) (type )?(?:[^;']*? from )?'([^']+)'|\bimport\('([^']+)'\)/gm;

interface Import {
  from: string;
  /** A file of src/, or a package. */
  to: string;
  isLocal: boolean;
  /** False for one that the compiler erases. */
  runs: boolean;
}

const layerOf = (file: string): number => LAYERS.indexOf(file.split('/')[0] ?? '');
const featureOf = (file: string): string | undefined => /^features\/([^/]+)\//.exec(file)?.[1];

function importsOf(from: string, source: string): Import[] {
  return [...source.matchAll(IMPORT)].map(([, typeOnly, fixed, lazy]) => {
    const target = fixed ?? lazy ?? '';
    const isLocal = target.startsWith('.');
    const to = isLocal ? posix.join(posix.dirname(from), target).replace(/\.js$/, '.ts') : target;
    return { from, to, isLocal, runs: !typeOnly };
  });
}

function problemWith({ from, to, isLocal }: Import): string | false {
  if (!isLocal) return SOCKET_MODULES.test(to) && !MAY_OPEN_SOCKETS.test(from) && `may not import ${to}`;
  if (layerOf(to) > layerOf(from)) return `imports ${to}, which is in a later layer`;
  if (to === LIST) return featureOf(from) !== undefined && 'imports the list; a feature is handed the others';
  const feature = featureOf(to);
  if (feature === undefined || feature === featureOf(from)) return false;
  if (from !== LIST && featureOf(from) === undefined) return `imports ${to}; only the list may name a feature`;
  return to !== `features/${feature}/index.ts` && `imports ${to}, and not that feature's index`;
}

/** One circle among the edges, if there is any. */
function circleIn(edges: readonly (readonly [string, string])[]): string[] {
  const cleared = new Set<string>();
  const visit = (node: string, path: readonly string[]): string[] => {
    if (path.includes(node)) return [`a circle: ${[...path.slice(path.indexOf(node)), node].join(' → ')}`];
    if (cleared.has(node)) return [];
    for (const [, next] of edges.filter(([from]) => from === node)) {
      const circle = visit(next, [...path, node]);
      if (circle.length > 0) return circle;
    }
    cleared.add(node);
    return [];
  };
  return edges.map(([from]) => visit(from, [])).find((circle) => circle.length > 0) ?? [];
}

const root = process.argv[2] ?? 'src';
const sources = readdirSync(root, { recursive: true, encoding: 'utf8' })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => [file, readFileSync(`${root}/${file}`, 'utf8')] as const);
const imports = sources.flatMap(([file, source]) => importsOf(file, source));
const betweenFeatures = imports.flatMap(({ from, to }) => {
  const [user, used] = [featureOf(from), featureOf(to)];
  return user && used && user !== used ? [[user, used] as const] : [];
});
const problems = [
  ...sources.flatMap(([file, source]) => {
    if (layerOf(file) < 0) return `${file}: its folder is not in the list of layers`;
    return /(?<![.\w])fetch\(/.test(source) && !MAY_OPEN_SOCKETS.test(file) ? `${file}: may not call fetch` : [];
  }),
  ...imports.flatMap((one) => (problemWith(one) ? `${one.from}: ${problemWith(one)}` : [])),
  ...circleIn(imports.filter(({ isLocal, runs }) => isLocal && runs).map(({ from, to }) => [from, to] as const)),
  ...circleIn(betweenFeatures),
];
console.log(problems.join('\n') || `Imports of ${sources.length} files are in order.`);
process.exitCode = problems.length > 0 ? 1 : 0;
