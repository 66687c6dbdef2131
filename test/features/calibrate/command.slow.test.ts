import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { type Calibration, calibrationTables } from '../../../src/features/calibrate/tables.js';
import { railgauge, scratch } from '../../support/cli.js';
import { sentLate } from '../../support/lateness.js';

it('measures against its own server, and says when that server was the limit', { timeout: 120_000 }, async () => {
  const cwd = scratch();
  const args = ['calibrate', '--max-rate', '100', '--pacing', 'nap', '--json', '--out', 'out'];
  const { code, stdout } = await railgauge(args, { cwd });
  const result: Calibration = JSON.parse(stdout);
  if (result.highestRate.rate === null) sentLate(stdout);
  expect([code, result.highestRate.rate]).toEqual([0, 100]);
  expect(readFileSync(join(cwd, 'out/calibration.json'), 'utf8')).toBe(stdout);
  expect(result.noiseFloor).toMatchObject([{ rate: 100, calls: 100 }]);
  // A call cannot come back sooner than it was sent.
  expect(result.noiseFloor[0]?.errorMs.p50).toBeGreaterThan(result.noiseFloor[0]?.sendLagMs.p50 ?? Number.NaN);
  const [, top] = calibrationTables({ ...result, highestRate: { rate: 8000, failsAt: 9000, limitedBy: 'server' } });
  expect(top?.rows).toEqual([['≥8,000', '9,000', 'server']]);
});
