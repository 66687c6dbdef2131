import { OUTCOMES } from '../store/call-record.js';
import { CallTable } from '../store/call-table.js';

/**
 * A row for each step that was sent, in the order of the tasks, and one for each call that is no task. A row has its
 * task's round, item and due time, and a `seq` that is the same for the same step in a cell that took turns with this.
 */
export function stepTable(calls: CallTable, mostSteps = 1): CallTable {
  const connections = calls.numbers('connection');
  const table = new CallTable(calls.steps.length + calls.length);
  const seqs: number[] = [];
  for (let row = 0; row < calls.length; row++) {
    const [seq = 0, round = 0, pass = 0, dueMs = 0] = [
      calls.seq[row],
      calls.round[row],
      calls.packed.pass.at(row),
      calls.dueMs[row],
    ];
    const sent = calls.steps.of(seq);
    const outcome = OUTCOMES[calls.outcome[row] ?? 0] ?? 'error';
    const whole = { step: 0, outcome, latencyMs: calls.latencyMs[row] ?? 0, connection: connections?.[row] };
    for (const { step, ...ended } of sent.length > 0 ? sent : [whole]) {
      const place = { cell: '', arm: '', item: '', label: null, round, pass, dueMs, sendLagMs: 0, waitMs: 0 };
      table.put({ ...place, ...ended, seq: seqs.length }, calls.item[row] ?? 0);
      seqs.push(seq * mostSteps + step);
    }
  }
  table.seal().seq.set(seqs);
  return table;
}

/**
 * The calls as if each had had the mean number of steps, and that number. Tasks differ so much in length that it would
 * hide a growing backlog.
 */
export function atMeanLength(calls: CallTable): { calls: CallTable; meanSteps: number } {
  const stepsAt = (row: number): number => Math.max(1, calls.steps.count(calls.seq[row] ?? 0));
  const meanSteps = calls.seq.reduce((sum, _, row) => sum + stepsAt(row), 0) / Math.max(1, calls.length);
  return {
    calls: calls.with({ latencyMs: calls.latencyMs.map((ms, row) => (ms * meanSteps) / stepsAt(row)) }),
    meanSteps,
  };
}
