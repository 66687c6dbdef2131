import { isBuiltin } from 'node:module';

const IMPORT = /(?:\bfrom|\bimport|\b(?:import|require)\s*\()\s*(['"`])([^'"`\s]+)\1/g;
const VARIABLE = /\bprocess\.env(?:\.(\w+)|\[['"](\w+)['"]\])/g;
const DESTRUCTURED = /\{([^{}]*)\}\s*=\s*process\.env\b(?![.[])/g;
const COMMENT_LINE = /^\s*(\/\/|\/?\*).*/gm;

/** What a user's module needs where it runs, as far as its text shows: other files or packages, and variables. */
export function moduleNeeds(source: string): { imports: string[]; variables: string[] } {
  const code = source.replace(COMMENT_LINE, '');
  const named = [...code.matchAll(VARIABLE)].map(([, dotted, quoted]) => dotted ?? quoted ?? '');
  const destructured = [...code.matchAll(DESTRUCTURED)].flatMap(([, names = '']) =>
    names.split(',').flatMap((name) => /^\s*(\w+)/.exec(name)?.[1] ?? []),
  );
  return {
    imports: [...code.matchAll(IMPORT)].map(([, , name = '']) => name).filter((name) => !isBuiltin(name)),
    variables: [...new Set([...named, ...destructured])],
  };
}
