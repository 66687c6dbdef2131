import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BIN } from '../promises/command.js';

export interface LazyParts {
  /** What the bundle leaves to Node to load with import(). */
  packages: string[];
  parts: number;
  /** The parts that no command has loaded yet, each by the last module in it. */
  unloaded(): string[];
}

/** Finds what the installed bundle loads with import(), and has each such part leave a mark when it is loaded. */
export function watchLazyParts(root: string): LazyParts {
  const folder = dirname(join(root, BIN));
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8');
  const bundle = readdirSync(folder).filter((file) => /^(main|part-.*)\.js$/.test(file));
  const targets = [...new Set(bundle.flatMap((file) => read(file).match(/(?<=\bimport\(")[^"]+(?="\))/g) ?? []))];
  // esbuild notes a pattern such as ./commands/**/*.js in a comment, beside an import() of each file that fits it.
  const parts = targets.filter((target) => target.startsWith('.') && !target.includes('*'));
  const mark = "\nrequire('node:fs').writeFileSync(new URL(import.meta.url + '.loaded'), '');\n";
  for (const part of parts) appendFileSync(join(folder, part), mark);
  return {
    packages: targets.filter((target) => !/^(\.|node:)/.test(target)).sort(),
    parts: parts.length,
    unloaded: () =>
      parts
        .filter((part) => !existsSync(join(folder, `${part}.loaded`)))
        .map(
          (part) =>
            `${part} ${
              read(part)
                .match(/^\/\/ \S+\.js$/gm)
                ?.at(-1) ?? ''
            }`,
        ),
  };
}
