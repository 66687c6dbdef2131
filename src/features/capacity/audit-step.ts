import type { CoreFigures } from '../../figures/cell.js';
import type { Objections } from '../../figures/objections.js';
import type { Slo } from '../../scenario/metrics.js';
import { assessStep, type StepFigures } from './assess-step.js';
import type { Trial } from './trial.js';

type Audited = CoreFigures & Objections;

const lackedItsLoad = (cell: Audited | undefined): boolean =>
  cell?.beside !== undefined && (cell.flaws.includes('load-not-delivered') || cell.objections !== undefined);

const apartFromThat = <Cell extends Audited>(cell: Cell): Cell => ({
  ...cell,
  flaws: cell.flaws.filter((flaw) => flaw !== 'load-not-delivered'),
});

/** Judges a step, and fails it if the load that was to run beside it was not delivered, or could not last. */
export function auditStep(cell: StepFigures, baseline: CoreFigures | undefined, slo: Slo, stopped: boolean): Trial {
  const trial = assessStep(apartFromThat(cell), baseline && apartFromThat(baseline), slo, stopped);
  if (![cell, baseline].some(lackedItsLoad)) return trial;
  if (trial.result === 'fail') return { ...trial, missed: [...trial.missed, 'background'] };
  const { rate, step } = trial;
  return { rate, step, result: 'fail', missed: ['background'], doubtful: true, futile: false };
}
