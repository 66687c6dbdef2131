// Replaces the compiled command with a bundle. Node takes longer to load its 480 files than all the rest of a start.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/cli';
const THREAD = 'dist/sender/thread.js';
/**
 * Large, and needed only for a report, a Parquet file or one command. Each becomes a file of its own, which is read
 * when the first module that imports it is. Our code imports them by name: a default import would get the namespace.
 */
const PARTS = ['@observablehq/plot', 'hyparquet', 'hyparquet-compressors', 'linkedom', 'tinybench'];

const partOf = (name) => `part-${name.replace(/^@.*\//, '')}`;
// Node scans every byte at each start. Names are kept, so that a stack trace can be read.
const compact = { minifyWhitespace: true, lineLimit: 500, legalComments: 'none' };
const common = { ...compact, bundle: true, platform: 'node', metafile: true, logLevel: 'warning' };

const keepPackagesLazy = {
  name: 'keep-packages-lazy',
  setup(bundler) {
    bundler.onResolve({ filter: /.*/, namespace: 'part' }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: /^[@a-z]/ }, ({ path, kind, importer }) => {
      if (relative('.', importer).includes('node_modules')) return undefined;
      // A package that our code loads with import() is left to Node, and behaves as it does in the library.
      if (kind === 'dynamic-import') return { external: true };
      return PARTS.includes(path) ? { path, namespace: 'part' } : undefined;
    });
    // An import would be hoisted to the top of the bundle, where a require() stays in the module that needs it.
    bundler.onLoad({ filter: /.*/, namespace: 'part' }, ({ path }) => ({
      contents: `module.exports = require('./${partOf(path)}.cjs');`,
    }));
  },
};

for (const file of readdirSync(OUT)) if (file.startsWith('part-')) rmSync(`${OUT}/${file}`);

const builds = await Promise.all([
  // One file, in which a module that is loaded with import() still runs only when it is asked for.
  build({
    ...common,
    entryPoints: [`${OUT}/main.js`],
    outdir: OUT,
    allowOverwrite: true,
    format: 'esm',
    plugins: [keepPackagesLazy],
    // The parts, and the Node modules that bundled CommonJS packages need, are loaded with require().
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
    },
  }),
  // The library starts the sender's thread from the same file.
  build({ ...common, entryPoints: [THREAD], outfile: THREAD, allowOverwrite: true, format: 'esm' }),
  ...PARTS.map((name) =>
    build({
      ...common,
      stdin: { contents: `export * from '${name}';`, resolveDir: '.' },
      outfile: `${OUT}/${partOf(name)}.cjs`,
      format: 'cjs',
      // linkedom draws with this if it is installed.
      external: ['canvas'],
    }),
  ),
]);
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));

// Their licences ask that the notice travels with the code.
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [
    `== ${name} ${version} ${license ?? ''}`,
    ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8')),
  ].join('\n\n');
});
writeFileSync(`${OUT}/BUNDLED-LICENCES.txt`, notices.join('\n\n'));
