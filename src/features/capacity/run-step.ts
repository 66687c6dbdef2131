import type { Observer, RunningTurn } from '../../engine/observer.js';
import type { Cell, Group } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import { takeTurn } from '../../engine/take-turn.js';
import { accuracyOf } from '../../figures/accuracy/confusion.js';
import { talliesOf } from '../../figures/accuracy/tally.js';
import { coreFigures } from '../../figures/cell.js';
import { type FiguresExtension, summarise } from '../../figures/summary.js';
import { CallTable } from '../../store/call-table.js';
import type { RunEvent } from '../../store/event.js';
import type { CellData, Run } from '../../store/run.js';
import { evidenceOf, type StepFigures } from './assess-step.js';
import { auditStep } from './audit-step.js';
import { watchForHopeless } from './hopeless.js';
import type { Search } from './plan-step.js';
import { recover } from './recover.js';
import type { Trial } from './trial.js';

export interface StepResult {
  trial: Trial;
  figures: StepFigures;
  stopped: boolean;
  /** Whether the servers answered again after any failed calls. */
  recovered: boolean;
}

/** Enters a part of a workload in run.json, from the record of the whole. */
function recordPart({ recording: { manifest } }: Session, { workload }: Group, wholeName: string): void {
  const whole = manifest.workloads.find(({ name }) => name === wholeName);
  if (!whole || manifest.workloads.some(({ name }) => name === workload.name)) return;
  const records = new Map(whole.items.map((item) => [item.id, item]));
  const items = workload.items.flatMap(({ id }) => records.get(id) ?? []);
  manifest.workloads.push({ ...whole, name: workload.name, sampleSha256: workload.sampleSha256, items });
}

/** The cells as `report` will read them from the log, but from memory. */
function runOf(
  { recording: { manifest } }: Session,
  tables: ReadonlyMap<Cell, CallTable>,
  events: readonly RunEvent[],
): Run {
  const cells = [...tables].flatMap(([{ plan }, calls]): CellData[] => {
    const arm = manifest.arms.find(({ name }) => name === plan.arm);
    const workload = manifest.workloads.find(({ name }) => name === plan.workload);
    return arm && workload
      ? [{ plan, arm, workload, calls: calls.seal(), events: events.filter(({ cell }) => cell === plan.id) }]
      : [];
  });
  return { manifest, cells, events: [], warnings: [] };
}

/** Runs a step's turns, and leaves the servers drained. Throws if the session is stopped. */
export async function runStep(
  session: Session,
  search: Search,
  group: Group,
  features: readonly FiguresExtension[],
): Promise<StepResult> {
  const events: RunEvent[] = [];
  session.recording.listener = (event) => events.push(event);
  recordPart(session, group, search.workload.name);
  session.recording.register([group]);
  const tables = new Map(group.cells.map((cell) => [cell, new CallTable(cell.plan.calls)]));
  const { rounds = 1, calls = 0 } = group.cells[0]?.plan ?? {};
  let [stopped, recovered, baselineMs] = [false, true, 0];

  for (let round = 0; round < rounds && recovered; round++) {
    for (const cell of round % 2 === 0 ? group.cells : group.cells.toReversed()) {
      const isArm = cell.target === search.target;
      const isHopeless = isArm && rounds === 1 ? watchForHopeless(search.slo, calls, baselineMs) : undefined;
      let running: RunningTurn | undefined;
      let failed = false;
      const observer: Observer = {
        turnStarted(turn) {
          running = turn;
        },
        call(record, { index }) {
          tables.get(cell)?.put(record, index);
          failed ||= record.outcome === 'error';
          if (!isArm) baselineMs = Math.max(baselineMs, record.latencyMs);
          if (stopped || !isHopeless?.(record)) return;
          stopped = true;
          // The calls that are out still run to their end: they are the slow ones.
          running?.stop();
        },
      };
      const { timeouts } = await takeTurn(session, cell, round, { observers: [observer] });
      session.signal.throwIfAborted();
      if (failed || timeouts > 0) recovered &&= await recover(session, cell);
    }
  }
  session.recording.listener = null;
  const run = runOf(session, tables, events);
  const [data, baseline] = [run.cells.at(-1), run.cells.at(-2)];
  if (!data) throw new Error('a step has no cell');
  // Only the features can audit load that ran beside a step. Their figures are slow, so other steps go without.
  const audited = data.plan.beside === undefined ? [] : summarise(run, features).cells;
  const figures = audited.at(-1) ?? {
    ...coreFigures(data, run),
    accuracy: accuracyOf(talliesOf(data), data.arm.onFailure),
  };
  const judged = auditStep(figures, audited.at(-2) ?? (baseline && coreFigures(baseline, run)), search.slo, stopped);
  return { trial: { ...judged, ...evidenceOf(data, run, figures, search.slo) }, figures, stopped, recovered };
}
