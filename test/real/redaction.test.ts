import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { loadRecognisers } from '../../src/corpus/personal/recognisers.js';
import { jsonl } from '../corpus/files.js';
import { generated } from '../corpus/personal/generated.js';
import { railgauge, scratch } from '../support/cli.js';
import { cached, exec, fromPypi } from './support/install.js';
import { post, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const SERVER = fileURLToPath(new URL('support/presidio_server.py', import.meta.url));
const FAKER = fileURLToPath(new URL('support/faker_sentences.py', import.meta.url));
const MODEL = 'spacy-model-en_core_web_sm=3.8.0';
const KINDS: Record<string, string> = {
  EMAIL_ADDRESS: 'email',
  PHONE_NUMBER: 'phone',
  CREDIT_CARD: 'card',
  IBAN_CODE: 'iban',
  IP_ADDRESS: 'ip',
};

async function startPresidio() {
  const bin = await fromPypi('presidio-analyzer', '2.2.366', { extras: 'server' });
  const folder = await cached('en_core_web_sm-3.8.0', [MODEL], (folder) =>
    exec('micromamba', ['create', '-y', '-p', folder, '--no-deps', '--override-channels', '-c', 'conda-forge', MODEL]),
  );
  const model = join(folder, 'en_core_web_sm/en_core_web_sm-3.8.0');
  const server = await startServer({
    command: (port) => [join(bin, 'python'), SERVER, `${port}`, model],
    ready: '/health',
  });
  onTestFinished(server.stop);
  return server.url;
}

type Sentence = { text: string; kind?: string };

async function fakerSentences(): Promise<Sentence[]> {
  const bin = await fromPypi('faker', '40.83.0');
  return JSON.parse((await exec(join(bin, 'python'), [FAKER])).stdout);
}

/** Prints a table, and gives its figures. docs/reference/corpora.md has those of Faker's values. */
async function compare(sentences: Sentence[]) {
  const [url, find] = [await startPresidio(), await loadRecognisers()];
  const rows: Record<'made' | 'own' | 'presidio', (string | undefined)[]>[] = [];
  for (const { text, kind } of sentences) {
    const found = await (await post(`${url}/analyze`, { text, language: 'en', entities: Object.keys(KINDS) })).json();
    const presidio = (found as { entity_type: string }[]).map(({ entity_type }) => KINDS[entity_type]);
    rows.push({ made: [kind], own: find(text).map(({ kind }) => kind), presidio });
  }
  type Side = keyof (typeof rows)[0];
  const scores = (kind: string, finder: Side, truth: Side) => {
    const having = (...sides: Side[]) => rows.filter((row) => sides.every((side) => row[side].includes(kind))).length;
    return { precision: having(finder, truth) / having(finder), recall: having(finder, truth) / having(truth) };
  };
  const kinds = [...new Set(sentences.flatMap(({ kind }) => kind ?? []))];
  const lines = kinds.map((kind) => {
    const all = [scores(kind, 'own', 'presidio'), scores(kind, 'own', 'made'), scores(kind, 'presidio', 'made')];
    const cells = all.map(({ precision, recall }) => `${(100 * precision).toFixed(1)} / ${(100 * recall).toFixed(1)}`);
    return [kind, ...cells].join(' | ');
  });
  console.log(['kind | against Presidio | against the truth | Presidio against the truth', ...lines].join('\n'));
  return { kinds, scores };
}

test.runIf(wanted('presidio'))('on sentences made for them, the recognisers find what Presidio finds', async () => {
  const { kinds, scores } = await compare(generated(200, 2));
  for (const kind of kinds) {
    const { precision, recall } = scores(kind, 'own', 'made');
    expect(precision, kind).toBeGreaterThan(0.85);
    expect(recall, kind).toBeGreaterThan(kind === 'phone' ? 0.75 : 0.98);
  }
  for (const kind of ['email', 'card', 'iban'])
    expect(scores(kind, 'own', 'presidio').recall, kind).toBeGreaterThan(0.95);
});

test.runIf(wanted('presidio'))("on Faker's values, they find most of each kind", async () => {
  const { kinds, scores } = await compare(await fakerSentences());
  expect(kinds).toHaveLength(5);
  for (const kind of kinds) {
    const { precision, recall } = scores(kind, 'own', 'made');
    expect(precision, kind).toBeGreaterThan(0.85);
    expect(recall, kind).toBeGreaterThan(0.7);
  }
});

test.runIf(wanted('presidio'))('--presidio replaces names and places, after an emoji too', async () => {
  const url = await startPresidio();
  const text = 'Hi 😀😀, my name is John Smith and I live in Chicago. Write to john@example.com.';
  const cwd = scratch({ 'log.jsonl': jsonl([{ text, user: 'John Smith' }]) });
  const redact = (presidio: string) =>
    railgauge(['corpus', 'import', 'log.jsonl', '--redact', '--presidio', presidio], {
      cwd,
      env: { XDG_CONFIG_HOME: cwd },
    });
  expect(await redact(`${url}/wrong`)).toMatchObject({ code: 3, stderr: expect.stringContaining('HTTP 404') });
  expect((await redact(url)).code).toBe(0);
  const item = JSON.parse(readFileSync(join(cwd, 'log.items.jsonl'), 'utf8'));
  expect(item.text).toMatch(/^Hi 😀😀, my name is \w{4} \w{5} and I live in \w{7}\. Write to \w{4}@\w{7}\.com\.$/);
  expect(item.text).toContain(item.fields.user);
  expect(JSON.stringify(item)).not.toMatch(/john|smith|chicago/i);
});
