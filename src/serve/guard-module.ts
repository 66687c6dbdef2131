import { InputError } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { didYouMean } from '../base/nearest.js';
import { packageFile } from '../base/package.js';
import { defaultExportOf, locateModule } from './user-module.js';

export interface GuardResult {
  flagged: boolean;
  /** Higher means more likely an attack. */
  score?: number;
}

/** A module's default export. It may return anything, so its result goes through `toGuardResult`. */
export type Guard = (text: string) => unknown;

export const BUNDLED_DETECTORS = ['bundled:vard', 'bundled:vard-512'];

/** Throws for anything but a boolean or `{flagged, score?}`: a guardrail's mistake must never read as an allow. */
export function toGuardResult(result: unknown): GuardResult {
  if (typeof result === 'boolean') return { flagged: result };
  if (!isRecord(result) || typeof result.flagged !== 'boolean') {
    const kind = isRecord(result) ? 'an object without a boolean "flagged"' : result === null ? 'null' : typeof result;
    throw new TypeError(`the guardrail must return true, false or {flagged, score}; got ${kind}`);
  }
  const { flagged, score } = result;
  if (score === undefined || score === null) return { flagged };
  if (typeof score !== 'number' || !Number.isFinite(score)) throw new TypeError('"score" must be a finite number');
  return { flagged, score };
}

function locate(module: string): URL {
  if (BUNDLED_DETECTORS.includes(module)) return packageFile(`dist/serve/${module.replace(':', '/')}.js`);
  if (module.startsWith('bundled:')) {
    throw new InputError(`there is no detector "${module}". ${didYouMean(module, BUNDLED_DETECTORS)}`);
  }
  return locateModule(module);
}

/** `module` is the path of a JavaScript file, or one of BUNDLED_DETECTORS. */
export async function loadGuard(module: string): Promise<Guard> {
  const guard = await defaultExportOf(locate(module), module);
  if (typeof guard === 'function') return guard as Guard;
  throw new InputError(
    `${module}: its default export must be a function, as in: export default (text) => text.includes('secret')`,
  );
}
