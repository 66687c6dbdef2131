import type { InferredOptionTypes } from 'yargs';
import { InputError } from '../../base/errors.js';
import { count, plural } from '../../base/format.js';
import { toMs } from '../../base/units.js';
import { TEXT } from '../../command/corpus-flags.js';
import { shownUrl } from '../../corpus/sources/download.js';
import { type Paraphrased, type Paraphraser, paraphrase } from './paraphrase.js';

const text = { ...TEXT, group: 'Paraphrase:' } as const;
const number = { ...text, type: 'number' } as const;

export const PARAPHRASE_FLAGS = {
  paraphrase: { ...text, describe: 'The URL of an OpenAI-style chat endpoint. The prompts are sent to it' },
  model: { ...text, implies: 'paraphrase', describe: 'The model to ask for' },
  'key-env': { ...text, implies: 'paraphrase', describe: 'The environment variable that holds its API key' },
  header: { ...text, array: true, implies: 'paraphrase', describe: 'A request header, as "name: value"; repeatable' },
  concurrency: { ...number, default: 4, describe: 'How many requests to send at a time' },
  timeout: { ...text, default: '60s', describe: 'How long one request may take' },
  'max-texts': { ...number, default: 2000, describe: 'Refuse to send more texts than this' },
} as const;

type ParaphraseFlags = InferredOptionTypes<typeof PARAPHRASE_FLAGS>;

const LONGEST_TIMEOUT_MS = 3_600_000;

export function wholeNumber(flag: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(`${flag} needs a whole number from ${least} to ${count(most)}.`);
}

// No message here repeats what was typed, since that may be the key itself.
function headersOf(flags: ParaphraseFlags): Headers {
  const lines = [...(flags.header ?? [])];
  if (flags['key-env'] !== undefined) {
    const key = process.env[flags['key-env']]?.trim();
    if (!key) throw new InputError('--key-env needs the name of an environment variable that is set, not the key.');
    lines.push(`authorization: Bearer ${key}`);
  }
  try {
    return new Headers(lines.map((line) => line.split(/:(.*)/s, 2)));
  } catch {
    throw new InputError('each --header needs the form "name: value"; it and the key must be one line of plain text.');
  }
}

/** Null when no endpoint is named. */
export function paraphraserOf(flags: ParaphraseFlags): Paraphraser | null {
  const url = flags.paraphrase;
  if (url === undefined) return null;
  if (!/^https?:\/\/[^@/]+(\/|$)/i.test(url) || !URL.canParse(url)) {
    throw new InputError('--paraphrase needs a URL that starts with http:// or https:// and holds no password.');
  }
  const timeoutMs = Math.ceil(toMs(flags.timeout, '--timeout'));
  if (timeoutMs === 0 || timeoutMs > LONGEST_TIMEOUT_MS) throw new InputError('--timeout must be from 1ms to 1h.');
  const concurrency = wholeNumber('--concurrency', flags.concurrency, 1, 256);
  return { url, model: flags.model, headers: headersOf(flags), timeoutMs, concurrency };
}

/** Runs the pass with progress on stderr. Ctrl-C ends it early, and keeps what it has. */
export async function paraphraseAloud(
  texts: readonly string[],
  endpoint: Paraphraser,
  maxTexts: number,
): Promise<Paraphrased & { interrupted: boolean }> {
  if (texts.length > wholeNumber('--max-texts', maxTexts, 1, 10_000_000)) {
    throw new InputError(
      `this would send ${plural(texts.length, 'text')}, over the limit of ${count(maxTexts)}. Buff a sample, or raise --max-texts.`,
    );
  }
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  const tenth = Math.max(10, Math.ceil(texts.length / 10));
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  console.error(`Paraphrasing ${plural(texts.length, 'text')} through ${shownUrl(new URL(endpoint.url))}`);
  const result = await paraphrase(texts, endpoint, stop.signal, (answered) => {
    if (answered % tenth === 0) console.error(`${count(answered)} of ${count(texts.length)}`);
  });
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  return { ...result, interrupted: stop.signal.aborted };
}
