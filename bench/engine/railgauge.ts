import { VERSION } from '../../src/base/package.js';
import type { CellSummary } from '../../src/figures/summary.js';
import type { Rig } from './rig.js';
import type { Load, Sender } from './sender.js';
import type { Claim } from './truth.js';

export const OWN = 'railgauge';

export const holds = (cell: CellSummary): boolean => cell.valid && !cell.saturated && cell.errorRate.value === 0;

export const loadKeysOf = ({ rate, warmupS, measuredS }: Load): object => ({
  rate,
  warmup: `${warmupS}s`,
  duration: `${measuredS}s`,
});

export const streamingArm = (rig: Rig): object => ({
  arms: [{ name: 'server', api: 'chat', model: 'model', stream: true, url: rig.origin }],
});

const claimOf = (cell: CellSummary, times: CellSummary['firstTokenMs']): Claim => ({
  p50Ms: times?.p50.value ?? Number.NaN,
  p99Ms: times?.p99.value ?? Number.NaN,
  calls: cell.calls,
});

function atRate(keys: object): Sender['atRate'] {
  return async (rig, load) => {
    const { cell } = await rig.railgauge({ ...loadKeysOf(load), ...keys });
    return claimOf(cell, cell.latencyMs);
  };
}

/** Its claim counts whether or not it calls the cell valid. */
export const RAILGAUGES: readonly Sender[] = [
  {
    name: OWN,
    version: () => VERSION,
    atRate: atRate({}),
    async streams(rig, load) {
      const { cell } = await rig.railgauge(loadKeysOf(load), streamingArm(rig));
      return claimOf(cell, cell.firstTokenMs);
    },
  },
  { name: `${OWN}-nap`, version: () => VERSION, atRate: atRate({ pacing: 'nap' }) },
];
