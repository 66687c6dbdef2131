import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { commandsIn, jsonOf, node, ROOT, railgauge } from './command.js';

const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort();

/** The subcommands, flags, aliases (as `-H=--header`) and choices (as `--format=csv`) on a command's help page. */
export async function helpOf(root: string, command: string): Promise<{ commands: string[]; flags: string[] }> {
  const { code, stdout, stderr } = await railgauge(root, `${command} --help`, root);
  // An unknown subcommand gets its parent's help.
  if (code !== 0 || (command && !stdout.startsWith(`railgauge ${command}`))) {
    throw new Error(`"${command}" has no help of its own: ${stderr}`);
  }
  const flags = stdout.split(/\n(?= {2}(?:-\w, | {4})?--\w)/).flatMap((entry) => {
    const [, alias, flag] = /^ +(?:(-\w), )?(--[\w-]+)/.exec(entry) ?? [];
    if (!flag) return [];
    const choices = /\[choices:([^\]]+)\]/.exec(entry)?.[1]?.match(/[\w-]+/g) ?? [];
    return [flag, ...(alias ? [`${alias}=${flag}`] : []), ...choices.map((choice) => `${flag}=${choice}`)];
  });
  return { commands: commandsIn(stdout, command), flags: sorted(flags) };
}

interface Schema {
  $ref?: string;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

/** Every key and listed value, as paths such as `arms[](chat).guard=llama-guard`. */
export function scenarioKeys(root: string): string[] {
  const whole = JSON.parse(readFileSync(join(root, 'scenario.schema.json'), 'utf8'));
  const walk = (schema: Schema, at: string, refs: string[]): string[] => {
    const { $ref, properties = {}, additionalProperties: others, items, anyOf = [], oneOf = [], allOf = [] } = schema;
    const path = properties.api?.const ? `${at}(${properties.api.const})` : at;
    const target = (ref: string): Schema =>
      ref
        .split('/')
        .slice(1)
        .reduce((part, key) => part[key], whole);
    return [
      ...($ref && !refs.includes($ref) ? walk(target($ref), path, [...refs, $ref]) : []),
      ...(schema.enum ?? ('const' in schema ? [schema.const] : [])).map((value) => `${path}=${value}`),
      ...Object.entries(properties).flatMap(([key, part]) => [`${path}.${key}`, ...walk(part, `${path}.${key}`, refs)]),
      ...(typeof others === 'object' ? walk(others, `${path}.*`, refs) : []),
      ...(items ? walk(items, `${path}[]`, refs) : []),
      ...[...anyOf, ...oneOf, ...allOf].flatMap((part) => walk(part, path, refs)),
    ];
  };
  return sorted(walk(whole, '', []).map((path) => path.slice(1)));
}

/** As `run: function`. Read in a process of its own, so that the test runner's loader has no part in it. */
export async function exportedValues(root: string): Promise<string[]> {
  const entry = JSON.stringify(pathToFileURL(join(root, 'dist/index.js')));
  const script = `console.log(JSON.stringify(Object.entries(await import(${entry})).map(([k, v]) => k + ': ' + typeof v)))`;
  return jsonOf(await node(['--input-type=module', '--eval', script], root));
}

const PATHS = `
type Paths<T, Depth extends 0[] = []> = Depth['length'] extends 9 ? never
  : T extends AbortSignal | Function ? never
  : T extends readonly (infer Entry)[] ? \`[]\${Paths<Entry, [...Depth, 0]>}\`
  : T extends object ? { [K in keyof T & string]-?: string extends K ? \`.*\${Paths<T[K], [...Depth, 0]>}\` : \`.\${K}\` | \`.\${K}\${Paths<T[K], [...Depth, 0]>}\` }[keyof T & string]
  : never;`;

/**
 * Compiles a program that imports these types, and lists the declared fields of those in `spelt`, which covers the
 * fields that no fixture fills. The compiler has no API, so it is made to spell them out in an error.
 */
export async function declaredFields(
  root: string,
  types: readonly string[],
  spelt: readonly string[],
): Promise<{ errors: string[]; fields: string[] }> {
  const folder = mkdtempSync(join(tmpdir(), 'railgauge-types-'));
  try {
    const program = [
      `import type { ${types.join(', ')} } from ${JSON.stringify(join(root, 'dist/index.js'))};`,
      PATHS,
      ...spelt.map((type) => `export const of${type}: { all: \`${type}\${Paths<${type}>}\` } = 0;`),
    ];
    writeFileSync(join(folder, 'program.mts'), program.join('\n'));
    const flags = '--noEmit --strict --skipLibCheck --noErrorTruncation --pretty false --module nodenext --types node';
    const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--typeRoots', join(ROOT, 'node_modules/@types')];
    const { stdout, stderr } = await node([...tsc, ...flags.split(' '), 'program.mts'], folder);
    const lines = `${stdout}${stderr}`.split('\n').filter(Boolean);
    const spells = (line: string): boolean => line.includes('{ all: ');
    return {
      errors: lines.filter((line) => !spells(line)),
      fields: sorted(
        lines.filter(spells).flatMap((line) => [...line.matchAll(/"([^"]+)"/g)].map(([, path = '']) => path)),
      ),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Paths as a tree of their parts, which is a fifth of the size. */
export type Tree = { [part: string]: Tree };

export function treeOf(paths: readonly string[]): Tree {
  const tree: Tree = {};
  for (const path of paths) {
    let branch = tree;
    for (const part of path.split('.')) branch = branch[part] ??= {};
  }
  return tree;
}

export interface Surface {
  /** The flags of each command, with '' for railgauge itself. */
  commands: Record<string, string[]>;
  scenarioKeys: Tree;
  values: string[];
  types: string[];
  fields: Tree;
}
