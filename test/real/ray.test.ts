import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import type { CallRecord } from '../../src/store/call-record.js';
import { MAIN, scratch } from '../support/cli.js';
import { expectMeasured, jsonLines, runScenario } from '../support/run.js';
import { serve } from '../support/server.js';
import { exec, fromPypi } from './support/install.js';
import { wanted } from './support/wanted.js';

const JOB = fileURLToPath(new URL('../../integrations/ray/job.py', import.meta.url));

describe.runIf(wanted('ray'))('the Ray job', () => {
  it('gives the calls and counts of one unsharded run, on a local cluster', async () => {
    const bin = await fromPypi('ray', '2.61.0');
    const server = await serve();
    const headers = { authorization: `Bearer \${GUARD_KEY}` };
    const whole = await runScenario(
      { arms: [{ name: 'guard', api: 'moderations', url: server.url, headers }], load: { timeout: '60s' } },
      { env: { GUARD_KEY: 'key-for-one' }, args: ['--passes', '2'] },
    );
    const before = server.seen.length;
    // Without this file, Ray asks the clouds' metadata addresses where it runs, even with usage statistics off.
    const home = scratch({ 'ray_bootstrap_config.yaml': 'provider: {type: local}\n' });
    const out = join(home, 'merged');
    const args = [
      ...[JOB, join(whole.cwd, 'scenario.json'), '--shards', '2', '--out', out, '--address', 'local', '--json'],
      ...['--start-in', '15', '--env', 'GUARD_KEY', '--railgauge', `'${process.execPath}' '${MAIN}'`],
      ...['--', '--passes', '2'],
    ];
    const exit = await exec(join(bin, 'python'), args, {
      GUARD_KEY: 'key-for-ray',
      HOME: home,
      RAY_TMPDIR: home,
      RAY_USAGE_STATS_ENABLED: '0',
      RAY_raylet_start_wait_time_s: '300',
      // Keeps the cluster on loopback, on Linux too.
      RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: '0',
    }).then(
      (output) => ({ code: 0, ...output }),
      (failure) => failure,
    );
    expect(exit.stdout, exit.stderr).toMatch(/^\{/);
    const summary: Summary = JSON.parse(exit.stdout);
    expectMeasured({ ...exit, summary });
    const sent = (calls: CallRecord[]) => calls.map(({ seq, item, dueMs }) => `${seq} ${item} ${dueMs}`).sort();
    expect(sent(jsonLines(join(out, 'calls.jsonl')))).toEqual(sent(whole.calls));
    expect(summary.cells[0]?.accuracy).toMatchObject({ tp: 40, fp: 0, tn: 40, fn: 0 });
    const keys = server.seen.slice(before).map(({ request }) => request.headers.authorization);
    expect(new Set(keys)).toEqual(new Set(['Bearer key-for-ray']));
  });
});
