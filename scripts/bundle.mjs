// Replaces the compiled command with a bundle. Node takes longer to load its 480 files than all the rest of a start.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/cli';
/** Large, and loaded only for a report, a Parquet file or one command. */
const LEFT_OUT = [
  '@andersmyrmel/vard',
  '@observablehq/plot',
  'autocannon',
  'hyparquet',
  'hyparquet-compressors',
  'linkedom',
  'tinybench',
];

/**
 * Split into a part of its own, a CommonJS package has only a default export, where Node also finds its named ones.
 * So a package that our code loads with import() is left to Node, and behaves as it does in the library.
 */
const leaveLazyPackagesToNode = {
  name: 'leave-lazy-packages-to-node',
  setup(bundler) {
    bundler.onResolve({ filter: /^[@a-z]/ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && !relative('.', importer).includes('node_modules') ? { external: true } : undefined,
    );
  },
};

for (const file of readdirSync(OUT)) if (file.startsWith('part-')) rmSync(`${OUT}/${file}`);

const { metafile } = await build({
  entryPoints: [`${OUT}/main.js`],
  outdir: OUT,
  chunkNames: 'part-[hash]',
  allowOverwrite: true,
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  external: LEFT_OUT,
  plugins: [leaveLazyPackagesToNode],
  // The CommonJS packages in the bundle require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});

// A bundled package may do the same to another, and that shows only when the line runs.
for (const [importer, { imports }] of Object.entries(metafile.inputs)) {
  const lazy = imports.find(({ kind, path }) => kind === 'dynamic-import' && metafile.inputs[path]?.format === 'cjs');
  if (lazy)
    throw new Error(`${importer} loads the CommonJS file ${lazy.path} with import(). Add its package to LEFT_OUT.`);
}

// Their licences ask that the notice travels with the code.
const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [
    `== ${name} ${version} ${license ?? ''}`,
    ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8')),
  ].join('\n\n');
});
writeFileSync(`${OUT}/BUNDLED-LICENCES.txt`, notices.join('\n\n'));
