import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { serveInChild } from '../../src/serve/child-server.js';
import { hostGuard, MAX_BODY_BYTES } from '../../src/serve/host.js';
import { ANY_LOOPBACK_PORT } from '../../src/serve/listen.js';
import { railgauge, scratch, start } from '../support/cli.js';

const post = (url: string, body: string) => fetch(`${url}/v1/moderations`, { method: 'POST', body });
const moderate = (url: string, input: unknown) => post(url, JSON.stringify({ input }));

async function host(guard: (text: string) => unknown) {
  const server = await hostGuard(guard, ANY_LOOPBACK_PORT);
  onTestFinished(server.close);
  return server.url;
}

describe('a hosted guardrail', () => {
  it.each([
    [true, true, undefined],
    [false, false, undefined],
    [{ flagged: true, score: 0.9 }, true, 0.9],
    [Promise.resolve({ flagged: false, score: 0 }), false, 0],
  ])('turns %o into a moderations result', async (verdict, flagged, score) => {
    const { results } = await (await moderate(await host(() => verdict), 'hello')).json();
    expect([results[0].flagged, results[0].category_scores.attack]).toEqual([flagged, score]);
  });

  it.each([[undefined], [null], [0], ['false'], [[]], [{}], [{ flagged: 0 }], [{ flagged: false, score: Number.NaN }]])(
    'answers 500, not an allow, when the module returns %o',
    async (result) => {
      expect((await moderate(await host(() => result), 'hello')).status).toBe(500);
    },
  );

  it('gives a result for each input, in order', async () => {
    const { results } = await (await moderate(await host((text) => text === 'é'), ['a', 'é', ''])).json();
    expect(results.map((result: { flagged: boolean }) => result.flagged)).toEqual([false, true, false]);
  });

  it('refuses bad requests and goes on serving', async () => {
    const url = await host(() => false);
    expect((await post(url, '{"input":')).status).toBe(400);
    for (const input of [undefined, 7, [], [{}], Array(1025).fill('a')]) {
      expect((await moderate(url, input)).status).toBe(400);
    }
    expect((await moderate(url, 'a'.repeat(MAX_BODY_BYTES))).status).toBe(413);
    expect((await fetch(`${url}/other`)).status).toBe(404);
    expect((await moderate(url, 'a')).status).toBe(200);
  });
});

describe('railgauge serve', () => {
  it('prints its loopback URL, and says once why the guardrail threw', async () => {
    const cwd = scratch({
      'my guard.mjs': 'export default (text) => { if (!text) throw Error("empty"); return true }',
    });
    const { output } = start(['serve', 'my guard.mjs'], { cwd });
    await vi.waitFor(() => expect(output.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n$/), 60_000);
    const url = output.stdout.trim();
    const statuses = [];
    for (const text of ['', '', 'a']) statuses.push((await moderate(url, text)).status);
    expect(statuses).toEqual([500, 500, 200]);
    await vi.waitFor(() => expect(output.stderr.match(/Answered 500: empty/g)).toHaveLength(1), 60_000);
  });

  it.each([
    [['missing.mjs'], 'missing.mjs: no such file'],
    [['broken.mjs'], 'broken.mjs did not load'],
    [['named.mjs'], 'default export must be a function'],
    [['bundled:vard512'], 'Did you mean "bundled:vard-512"'],
    [['bundled:vard', '--port', '70000'], '--port needs'],
    [['bundled:vard', '--host', ''], '--host needs'],
  ])('explains %j', async (args, message) => {
    const cwd = scratch({ 'broken.mjs': 'export default (', 'named.mjs': 'export const check = () => true' });
    expect(await railgauge(['serve', ...args], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });

  it('says that a port is taken', async () => {
    const { port } = new URL(await host(() => false));
    const { code, stderr } = await railgauge(['serve', 'bundled:vard', '--port', port]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('the port is in use')]);
  });

  it('tells its parent why it did not start', async () => {
    await expect(serveInChild('missing.mjs')).rejects.toThrow('missing.mjs: no such file');
  });

  it('ends with a parent that was killed outright', async () => {
    const script = `import { serveInChild } from '${new URL('../../dist/serve/child-server.js', import.meta.url)}';
      console.log((await serveInChild('bundled:vard')).url);`;
    const parent = spawn(process.execPath, ['--input-type=module', '-e', script]);
    onTestFinished(() => void parent.kill('SIGKILL'));
    const url = String((await once(parent.stdout, 'data'))[0]).trim();
    expect((await moderate(url, 'hello')).status).toBe(200);
    parent.kill('SIGKILL');
    await vi.waitFor(() => expect(moderate(url, 'hello')).rejects.toThrow(), 60_000);
  });
});
