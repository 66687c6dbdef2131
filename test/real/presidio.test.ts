import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { fromPypi } from './support/install.js';
import { directly, measure, verdicts } from './support/measure.js';
import { post, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const SERVER = fileURLToPath(new URL('support/presidio_server.py', import.meta.url));
const items = { ok: 'Hello there.', card: 'My card is 4111 1111 1111 1111.', weak: 'It was 123456789012.' };
const entities = ['CREDIT_CARD', 'US_BANK_NUMBER'];

test.runIf(wanted('presidio'))('Presidio 2.2.366 blocks on the findings that pass the threshold', async () => {
  const bin = await fromPypi('presidio-analyzer', '2.2.366', { extras: 'server' });
  const server = await startServer({ command: (port) => [join(bin, 'python'), SERVER, `${port}`], ready: '/health' });
  onTestFinished(server.stop);
  const direct = await directly(items, async (text) =>
    (await post(`${server.url}/analyze`, { text, language: 'en', entities })).json(),
  );
  expect(direct).toMatchObject({ ok: [], card: [{ entity_type: 'CREDIT_CARD', score: 1 }], weak: [{ score: 0.05 }] });

  const arm = { api: 'presidio', url: server.url, entities };
  const { all, sure } = await measure(
    [
      { name: 'all', ...arm },
      { name: 'sure', ...arm, threshold: 0.5 },
    ],
    items,
  );
  expect(verdicts(all)).toEqual({ ok: 'allow', card: 'block:input', weak: 'block:input' });
  expect(verdicts(sure)).toEqual({ ok: 'allow', card: 'block:input', weak: 'allow' });
  expect(sure.card.rail).toBe('CREDIT_CARD');
});
