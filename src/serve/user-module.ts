import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { codeOf, fileError, InputError, messageOf } from '../base/errors.js';
import { isRecord } from '../base/json.js';

/** The address of a user's JavaScript file. Messages call it `name`. */
export function locateModule(path: string, name = path): URL {
  try {
    if (statSync(path).isFile()) return pathToFileURL(path);
  } catch (error) {
    throw fileError(name, error);
  }
  throw new InputError(`${name}: this is not a file; name a JavaScript file.`);
}

/** A top-level `await` that nothing can settle would end the process without a word. */
async function importOrStall(url: URL): Promise<Record<string, unknown>> {
  let onStall = (): void => {};
  const stalled = new Promise<never>((_, reject) => {
    onStall = () => reject(new Error('it waits, with a top-level await, for something that can never happen'));
  });
  process.once('beforeExit', onStall);
  try {
    return await Promise.race([import(url.href), stalled]);
  } finally {
    process.off('beforeExit', onStall);
  }
}

export async function defaultExportOf(url: URL, name: string): Promise<unknown> {
  const exports = await importOrStall(url).catch((error: unknown) => {
    const hint = codeOf(error) === 'ERR_UNKNOWN_FILE_EXTENSION' ? '. Compile it to .js or .mjs first.' : '';
    throw new InputError(`${name} did not load: ${messageOf(error)}${hint}`);
  });
  // TypeScript compiled to CommonJS puts the default export one level down.
  return isRecord(exports.default) && 'default' in exports.default ? exports.default.default : exports.default;
}
