import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { afterEach, expect, it, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { bundleScenario } from '../../../src/features/shards/bundle.js';
import { railgauge } from '../../support/cli.js';
import { FEATURES } from '../../support/product.js';
import { scenarioFolder } from '../../support/run.js';
import { corpus } from '../../support/server.js';

const ARM = { name: 'guard', api: 'moderations', url: 'http://127.0.0.1:9' };
const bundle = (scenario: object, files = {}, filesAt?: string) =>
  bundleScenario(FEATURES, join(scenarioFolder({ arms: [ARM], ...scenario }, files), 'scenario.json'), 2, filesAt);

afterEach(() => void vi.unstubAllEnvs());

it('prints an Indexed Job that names its secrets and holds none', { timeout: 60_000 }, async () => {
  const cwd = scenarioFolder({
    arms: [{ ...ARM, headers: { authorization: `Bearer \${KEY}`, 'x-team': `\${TEAM}` } }],
  });
  const args = ['kubernetes', 'scenario.json', '--shards', '4', '--image', 'railgauge', '--claim', 'mine'];
  const { code, stdout, stderr } = await railgauge(args, { cwd, env: { KEY: 'very-secret' } });
  expect(code, stderr).toBe(0);
  expect(stdout + stderr).not.toContain('very-secret');
  const [files, job, collector] = parseAllDocuments(stdout).map((document) => document.toJS());
  expect(Buffer.from(files.binaryData['file-1'], 'base64').toString()).toBe(corpus(20, 20));
  expect(job.spec).toMatchObject({ completionMode: 'Indexed', completions: 4, parallelism: 4 });
  expect(job.spec.template.spec.containers[0].env).toEqual(
    ['KEY', 'TEAM'].map((key) => ({ name: key, valueFrom: { secretKeyRef: { name: 'railgauge', key } } })),
  );
  expect(collector.spec.volumes[0].persistentVolumeClaim.claimName).toBe('mine');
});

it.each([
  [{ headers: { authorization: 'Bearer very-secret' } }, 'headers.authorization'],
  [{ headers: { authorization: `very-secret-\${HALF}` } }, 'headers.authorization'],
  [{ url: 'http://user:very-secret@127.0.0.1:9' }, 'url'],
  [{ body: { api_key: 'very-secret' } }, 'body.api_key'],
])('refuses a secret that is written out, as in %j', async (keys, place) => {
  const refusal = await bundle({ arms: [{ ...ARM, ...keys }] }).catch((error) => error.message);
  expect(refusal).toContain(`${place} may hold a secret`);
  expect(refusal).not.toContain('very-secret');
});

it('delivers every file that the scenario names, once', async () => {
  vi.stubEnv('ITEMS', 'items.jsonl');
  const { files, variables } = await bundle(
    {
      workloads: [
        { name: 'a', corpora: [{ corpus: `\${ITEMS}` }, { corpus: 'starter' }], sample: 8 },
        { name: 'b', corpus: 'items.jsonl', sample: 2, rag: { tokens: 300, documents: ['notes.txt'] } },
      ],
      load: { arrivals: { trace: 'times.txt', unit: 's' } },
    },
    { 'notes.txt': 'The tide turns twice a day.\n\n'.repeat(200), 'times.txt': '0\n1\n3\n4\n' },
  );
  expect([...files.keys()]).toEqual(['scenario.yaml', 'files/0/items.jsonl', 'files/1/notes.txt', 'files/2/times.txt']);
  expect(parse(String(files.get('scenario.yaml'))).workloads).toMatchObject([
    { corpora: [{ corpus: 'files/0/items.jsonl' }, { corpus: 'starter' }] },
    { corpus: 'files/0/items.jsonl', rag: { documents: ['files/1/notes.txt'] } },
  ]);
  expect(variables).toEqual([]);
}, 60_000);

it('takes PEM files from the Secret', async () => {
  const pem = rootCertificates[0] ?? '';
  const arm = { ...ARM, url: 'https://127.0.0.1:9', tls: { ca: 'our ca.pem' } };
  const { files, secretFiles } = await bundle({ arms: [arm] }, { 'our ca.pem': pem });
  expect([...secretFiles.keys()]).toEqual(['our_ca.pem']);
  expect(parse(String(files.get('scenario.yaml'))).arms[0].tls.ca).toBe('/secret/our_ca.pem');
  expect([...files.values()].join()).not.toContain('BEGIN');
}, 60_000);

it('refuses files that no ConfigMap holds, unless the image has them', async () => {
  const large = { 'items.jsonl': corpus(2, 2) + '\n'.repeat(2 ** 20) };
  await expect(bundle({}, large)).rejects.toThrow('--files-at');
  const { files } = await bundle({}, large, '/data');
  expect([files.size, parse(String(files.get('scenario.yaml'))).workloads[0].corpus]).toEqual([1, '/data/items.jsonl']);
}, 60_000);

it('delivers only the documents of a folder, and a body that holds no secret', async () => {
  const { files } = await bundle(
    {
      arms: [{ ...ARM, body: { note: 'Be brief.' } }],
      workloads: [{ name: 'a', corpus: 'items.jsonl', sample: 2, rag: { tokens: 300, documents: '.' } }],
    },
    { 'page.md': 'The tide turns twice a day.\n\n'.repeat(200), 'guard.env': 'KEY=very-secret', 'client.key': 'pem' },
  );
  expect([...files.keys()].map((path) => path.split('/').at(-1))).toEqual(['scenario.yaml', 'items.jsonl', 'page.md']);
});
