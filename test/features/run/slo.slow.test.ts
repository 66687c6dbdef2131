import { expect, test } from 'vitest';
import { expectMeasured, runScenario } from '../../support/run.js';
import { moderation, serve } from '../../support/server.js';

async function run(slo: object | undefined, failing: boolean, args: string[] = []) {
  const { url } = await serve(({ flagged, response }) =>
    flagged && failing ? void response.writeHead(500).end() : moderation(flagged),
  );
  const ended = await runScenario({ arms: [{ name: 'guard', api: 'moderations', url }], slo }, { args });
  expectMeasured(ended);
  return { ...ended, stdout: ended.stdout.replace(/\s+/g, ' ') };
}

test.each([
  [{ errorRate: '1%', fpr: '50%' }, true, 'SLO not met. guard/prompts/200 breaks errorRate ≤ 1%: measured 50'],
  [{ errorRate: '50%', tpr: '50%' }, false, 'SLO met. An slo does not set the exit code'],
  [{ errorRate: '1%' }, false, 'SLO not shown to be met. guard/prompts/200 may break errorRate ≤ 1%'],
  [{ errorRate: '50%', gapP95: '1s' }, false, 'SLO not shown to be met.'],
])('a run without a gate says how it stands against %j, and exits with 0', async (slo, failing, said) => {
  const { stdout } = await run(slo, failing, ['--verbose']);
  expect(stdout).toContain(said);
  expect(stdout).toContain('railgauge choose out');
});

test('with --json it is said on stderr, and without an slo not at all', async () => {
  const { stdout, stderr } = await run({ errorRate: '1%' }, true, ['--json']);
  expect(JSON.parse(stdout).complete).toBe(true);
  expect(stderr).toContain('SLO not met.');
  expect((await run(undefined, true)).stdout).not.toContain('SLO');
});
