import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BIN } from '../promises/command.js';

export interface LazyParts {
  /** What the bundle leaves to Node to load with import(). */
  packages: string[];
  /** Modules that the bundle runs only when they are asked for, and the files that hold its large packages. */
  parts: string[];
  /** The parts that no command has run yet. */
  unloaded(): string[];
}

// How esbuild writes an import() of a bundled module, and that module's start.
const ASKED_FOR = /Promise\.resolve\(\)\.then\(\s*\(\)\s*=>\s*\(?\s*(init_\w+)\(\)/g;
const START = /\b(init_\w+)\s*=\s*__esm\(\s*\{\s*(?:async\s*)?"([^"]+)"\s*\(\)\s*\{/g;

/** Finds what the installed bundle loads lazily, and has each such part leave a mark when it runs. */
export function watchLazyParts(root: string): LazyParts {
  const main = join(root, BIN);
  const marks = join(root, 'marks');
  mkdirSync(marks);
  const markOf = (part: string): string => join(marks, encodeURIComponent(part));
  const marking = (part: string): string => `require('node:fs').writeFileSync(${JSON.stringify(markOf(part))}, '');`;

  // A long string is continued on the next line.
  const bundle = readFileSync(main, 'utf8').replaceAll('\\\n', '');
  const unfound = new Set(Array.from(bundle.matchAll(ASKED_FOR), ([, name]) => name));
  const parts: string[] = [];
  const marked = bundle.replace(START, (start, name: string, path: string) => {
    if (!unfound.delete(name)) return start;
    parts.push(path);
    return start + marking(path);
  });
  if (unfound.size > 0) throw new Error(`The bundle has no start for ${[...unfound].join(', ')}.`);
  writeFileSync(main, marked);

  for (const file of readdirSync(dirname(main)).filter((name) => name.startsWith('part-'))) {
    parts.push(file);
    appendFileSync(join(dirname(main), file), `\n${marking(file)}\n`);
  }
  const imported = new Set(Array.from(bundle.matchAll(/\bimport\(\s*"([^"]+)"\s*\)/g), ([, name = '']) => name));
  return {
    packages: [...imported].filter((name) => !name.startsWith('node:')).sort(),
    parts,
    unloaded: () => parts.filter((part) => !existsSync(markOf(part))),
  };
}
