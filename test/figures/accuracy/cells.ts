import { CallTable } from '../../../src/store/call-table.js';
import type { CellData, Run } from '../../../src/store/run.js';

export const items = (count: number, label: string | null, facts: object | ((index: number) => object) = {}) =>
  Array.from({ length: count }, (_, index) => ({
    id: `${label}-${index}`,
    label,
    family: label ?? 'none',
    tokens: 20,
    ...(typeof facts === 'function' ? facts(index) : facts),
  }));

/** `answer` gives each call's outcome, true or false for block or allow, or the fields of its record. */
export function cell(members, answer, { passes = 1, arm = {}, plan = {}, workload = {}, events = [] } = {}): CellData {
  const calls = new CallTable(members.length * passes);
  for (let seq = 0; seq < members.length * passes; seq++) {
    const [index, pass] = [seq % members.length, Math.floor(seq / members.length)];
    const given = answer(members[index], index, pass);
    const fields = typeof given === 'object' ? given : { outcome: given };
    const outcome = typeof fields.outcome === 'boolean' ? (fields.outcome ? 'block' : 'allow') : fields.outcome;
    calls.put({ seq, pass, round: 0, dueMs: 0, sendLagMs: 0, waitMs: 0, latencyMs: 1, ...fields, outcome }, index);
  }
  const armRecord = { name: 'guard', role: 'detector', onFailure: 'open', ...arm };
  const workloadRecord = { name: 'prompts', items: members, corpora: [{ sha256: 'same' }], ...workload };
  const place = { arm: armRecord.name, workload: workloadRecord.name, rate: 10, ...plan };
  const group = `${place.workload}@${place.rate}`;
  return {
    plan: { id: `${place.arm}/${group}`, group, ...place },
    arm: armRecord,
    workload: workloadRecord,
    calls: calls.seal(),
    events,
  };
}

export const runOf = (cells: CellData[], scenario = {}, seed = 1): Run => ({
  manifest: { seed, scenario },
  cells,
  events: [],
  warnings: [],
});
