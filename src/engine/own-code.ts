import { resolve } from 'node:path';
import { InputError, messageOf } from '../base/errors.js';
import type { Arm } from '../scenario/arm.js';
import type { LoadedScenario } from '../scenario/read.js';
import type { Secrets } from '../scenario/secrets.js';
import { defaultExportOf, locateModule } from '../serve/user-module.js';
import { Signer } from './signer.js';

/** What an arm's `module` and `sign` name. */
export interface OwnCode {
  adapter?: unknown;
  signer?: Signer;
}

/** The users' files that this process has loaded, by address. They may have timers and sockets of their own. */
export const loadedModules = new Map<string, { name: string; secrets: Secrets }>();

async function load(name: string, { given, baseDir, secrets }: LoadedScenario): Promise<unknown> {
  if (given.has(name)) return given.get(name);
  try {
    const url = locateModule(resolve(baseDir, name), name);
    loadedModules.set(url.href, { name, secrets });
    return await defaultExportOf(url, name);
  } catch (error) {
    throw new InputError(secrets.redact(messageOf(error)));
  }
}

export async function loadOwnCode({ module, sign, url }: Arm, loaded: LoadedScenario): Promise<OwnCode> {
  return {
    adapter: typeof module === 'string' ? await load(module, loaded) : undefined,
    signer: sign === undefined ? undefined : new Signer(sign, await load(sign, loaded), new URL(url).origin),
  };
}
