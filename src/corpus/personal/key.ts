import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, fileError, InputError } from '../../base/errors.js';

const VARIABLE = 'RAILGAUGE_REDACT_KEY';
const SHORTEST = 16;

function keptIn(path: string): string {
  try {
    if (!existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${randomBytes(32).toString('hex')}\n`, { flag: 'wx', mode: 0o600 });
    }
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'EEXIST' && existsSync(path)) return readFileSync(path, 'utf8');
    throw new InputError(`${fileError(path, error).message}. Give the key for stand-ins in ${VARIABLE} instead.`);
  }
}

/** The key of the stand-ins, and where it is from. It is made on first use, and kept away from any corpus. */
export function redactionKey(): { key: string; from: string } {
  const given = process.env[VARIABLE];
  const path = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'railgauge', 'redact.key');
  const [key, from] = given ? [given.trim(), VARIABLE] : [keptIn(path).trim(), path];
  if (key.length >= SHORTEST) return { key, from };
  throw new InputError(`the key in ${from} could be guessed. Give it at least ${SHORTEST} random characters.`);
}
