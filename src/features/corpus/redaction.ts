import type { Argv } from 'yargs';
import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { TEXT } from '../../command/corpus-flags.js';
import type { Item } from '../../corpus/item.js';
import { redactionOf } from '../../corpus/marks.js';
import { redactionKey } from '../../corpus/personal/key.js';
import { presidioAt } from '../../corpus/personal/presidio.js';
import { loadRecognisers } from '../../corpus/personal/recognisers.js';
import { redactItems } from '../../corpus/personal/redact.js';
import { masked, PersonalTally } from '../../corpus/personal/tally.js';

/** Items as they are to be written, with what is said of the personal data in them. */
interface Screened {
  items: Item[];
  facts: object;
  lines: string[];
  warnings: Warning[];
}

/** What reading a file tells, and its refusal, may quote the file. Here they give a personal value's kind instead. */
export async function withoutValues<Read extends { readings: string[]; warnings: Warning[] }>(
  reading: Promise<Read>,
): Promise<Read> {
  const read = await reading.catch(async (error) => {
    throw error instanceof InputError ? new InputError(masked(error.message, await loadRecognisers())) : error;
  });
  const find = await loadRecognisers();
  return {
    ...read,
    readings: read.readings.map((sentence) => masked(sentence, find)),
    warnings: read.warnings.map(({ code, message }) => ({ code, message: masked(message, find) })),
  };
}

export const redactionFlags = <Flags>(program: Argv<Flags>) =>
  program
    .option('redact', { type: 'boolean', describe: 'Replace personal data with stand-ins of the same shape' })
    .option('presidio', {
      ...TEXT,
      describe: 'With --redact: the URL of your Presidio analyzer, for names and places',
    })
    .option('presidio-language', {
      ...TEXT,
      implies: 'presidio',
      defaultDescription: 'en',
      describe: 'The language of the items',
    });

/** The personal data in items that are being written as they are. */
export async function personalIn(
  items: readonly Item[],
  remedy: string,
): Promise<Pick<Screened, 'facts' | 'warnings'>> {
  const tally = new PersonalTally(await loadRecognisers());
  for (const item of items) if (!redactionOf(item)) tally.add(item);
  const message = `Personal data was written in ${plural(tally.items, 'item')}: ${tally.phrases.join('; ')}. To replace it, remove the file and ${remedy}.`;
  return {
    facts: tally.figures,
    warnings: tally.items > 0 ? [{ code: 'personal-data', message }] : [],
  };
}

/** Checks the flags and the key at once, so that nothing is refused after a large log has been read. */
export async function screening(flags: {
  redact?: boolean;
  presidio?: string;
  presidioLanguage?: string;
}): Promise<(items: Item[]) => Promise<Screened>> {
  if (flags.presidio !== undefined && !flags.redact) throw new InputError('--presidio needs --redact.');
  if (!flags.redact)
    return async (items) => ({
      items,
      lines: [],
      ...(await personalIn(items, 'run this again with --redact')),
    });
  const { key, from } = redactionKey();
  const findNames =
    flags.presidio === undefined ? undefined : presidioAt(flags.presidio, flags.presidioLanguage ?? 'en');
  await findNames?.('Is it up?');
  return async (taken) => {
    const find = await loadRecognisers();
    const { items, changed } = await redactItems(taken, { key, findNames, find });
    const names = findNames ? 'the names that Presidio missed' : 'names and places (--presidio URL finds those)';
    const lines = [
      `Replaced personal data in ${count(changed.items)} of ${plural(items.length, 'item')}, with the key in ${from}.`,
      ...changed.phrases.map((phrase) => `  ${phrase}`),
      `It cannot find ${names}, street addresses, dates of birth, account and identity numbers, or values that are encoded or spelled out. Read the items before you share them.`,
    ];
    return {
      items,
      facts: { redacted: changed.items, ...changed.figures },
      lines,
      warnings: [],
    };
  };
}
