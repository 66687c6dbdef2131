import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { railgauge, scratch } from '../support/cli.js';
import { expectMeasured, scenarioFolder } from '../support/run.js';
import { serve } from '../support/server.js';
import { exec, fromCondaForge } from './support/install.js';
import { freePort, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const VERSION = '1.34.3';
const WAIT = { timeout: 300_000, interval: 1000 };

/** etcd, the API server and the Job controller, on loopback. There is no node, so pods are made but never run. */
async function startControlPlane() {
  const bin = await fromCondaForge('kubernetes-server', VERSION, { also: [`kubernetes-client=${VERSION}`, 'etcd'] });
  const [peer, port, token] = [`http://127.0.0.1:${await freePort()}`, await freePort(), randomUUID()];
  const etcd = await startServer({
    command: (client) => [
      join(bin, 'etcd'),
      ...['listen-client-urls', 'advertise-client-urls'].map((flag) => `--${flag}=http://127.0.0.1:${client}`),
      ...['listen-peer-urls', 'initial-advertise-peer-urls'].map((flag) => `--${flag}=${peer}`),
      `--initial-cluster=default=${peer}`,
    ],
    ready: '/health',
  });
  onTestFinished(() => etcd.stop());
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'apiserver.crt' };
  const cwd = scratch({
    'accounts.key': privateKey.export({ type: 'pkcs1', format: 'pem' }),
    'tokens.csv': `${token},test,test,system:masters\n`,
    kubeconfig: JSON.stringify({
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }),
  });
  const launch = (program: string, flags: string) => {
    const child = spawn(join(bin, program), flags.split(/\s+/), { cwd, stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
  };
  const kubectl = async (...args: string[]) =>
    (await exec(join(bin, 'kubectl'), [`--kubeconfig=${cwd}/kubeconfig`, `--cache-dir=${cwd}/cache`, ...args])).stdout;
  launch(
    'kube-apiserver',
    `--etcd-servers=${etcd.url} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=${port}
     --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens.csv --service-cluster-ip-range=10.0.0.0/24
     --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
     --service-account-issuer=https://127.0.0.1`,
  );
  await vi.waitFor(() => kubectl('get', 'namespace', 'default'), WAIT);
  launch('kube-controller-manager', '--kubeconfig=kubeconfig --controllers=job --leader-elect=false --secure-port=0');
  await kubectl('create', 'serviceaccount', 'default');
  await kubectl('label', 'namespace', 'default', 'pod-security.kubernetes.io/enforce=restricted');
  return kubectl;
}

describe.runIf(wanted('kubernetes'))('the Indexed Job', () => {
  it('is accepted by a real API server, and the commands of its pods make one run', async () => {
    const kubectl = await startControlPlane();
    const server = await serve();
    const arm = { name: 'guard', api: 'moderations', url: server.url, headers: { authorization: `Bearer \${NO}` } };
    const cwd = scenarioFolder({ name: 'Guard check!', arms: [arm], load: { timeout: '120s' } });
    const flags = ['--shards', '3', '--image', 'railgauge', '--start-in', '20s'];
    writeFileSync(join(cwd, 'job.yaml'), (await railgauge(['kubernetes', 'scenario.json', ...flags], { cwd })).stdout);
    const created = await kubectl('create', '--validate=strict', '--warnings-as-errors', '-f', join(cwd, 'job.yaml'));
    expect(created.match(/^\w+/gm)).toEqual(['configmap', 'persistentvolumeclaim', 'job', 'pod']);

    const list = async (kind: string, label: string) =>
      JSON.parse(await kubectl('get', kind, '-l', label, '-o', 'json')).items;
    await vi.waitFor(async () => expect(await list('pods', 'job-name')).toHaveLength(3), WAIT);
    const pods = await list('pods', 'job-name');
    const [{ metadata, data, binaryData }] = await list('configmaps', 'app.kubernetes.io/name=railgauge');

    // From here on, this does by hand what a node would: it mounts the files and runs each pod's command.
    const root = scratch();
    for (const { key, path } of pods[0].spec.volumes[0].configMap.items) {
      const file = join(root, 'scenario', path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, data[key] ?? Buffer.from(binaryData[key], 'base64'));
    }
    const runs = [];
    for (const pod of pods) {
      const [{ command, args, env }] = pod.spec.containers;
      expect(env).toMatchObject([
        { name: 'NO', valueFrom: { secretKeyRef: { name: 'railgauge', key: 'NO' } } },
        { name: 'JOB_COMPLETION_INDEX' },
      ]);
      const index = pod.metadata.annotations['batch.kubernetes.io/job-completion-index'];
      const words = [...command.slice(1), ...args].map((word: string) =>
        word.replace('$(JOB_COMPLETION_INDEX)', index).replace(/(^|=)\//, `$1${root}/`),
      );
      runs.push(railgauge(words, { env: { NO: 'from-the-secret' } }));
    }
    await Promise.all(runs);
    const merge = await railgauge(['merge', '0', '1', '2', '--json'], { cwd: join(root, 'results', metadata.name) });
    const summary = JSON.parse(merge.stdout);
    expectMeasured({ ...merge, summary });
    expect(summary.cells[0].accuracy).toMatchObject({ tp: 20, fp: 0, tn: 20, fn: 0 });
  });
});
