import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { unsliced } from '../../corpus/slice-name.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import { NO_FAULT, rulesOf } from '../../store/purpose.js';
import type { Rule } from './check.js';
import type { Scope } from './keys.js';

export const EACH = '*';

export const isOfWorkload = ({ workload }: Pick<CellDigest, 'workload'>, name: string): boolean =>
  [workload, unsliced(workload)].some((own) => own === name || own.replace(/-\d+$/, '') === name);

export const isWithin = (
  cell: Pick<CellDigest, 'arm' | 'workload' | 'rate'>,
  { arm, workload, rate }: Scope,
): boolean =>
  (arm ?? cell.arm) === cell.arm && isOfWorkload(cell, workload ?? cell.workload) && (rate ?? cell.rate) === cell.rate;

export function noMatch({ text, scope }: Rule, why: string): InputError {
  const where = Object.entries(scope).map(([key, value]) => `${key}=${value}`);
  return new InputError(`the rule ${text}${where.length ? ` (${where.join(', ')})` : ''} matches no cell: ${why}`);
}

/** The cells that a rule's scope names. Unless it is about faults, it leaves out the cells under one. */
export function cellsInScope(rule: Rule, run: Digest): CellDigest[] {
  const { arm, workload, rate } = rule.scope;
  const fault = rule.scope.fault ?? (rule.cells === 'broken' ? EACH : NO_FAULT);
  const hasFault = (cell: CellDigest): boolean =>
    fault === EACH ? !rulesOf(cell).healthy : (cell.fault ?? NO_FAULT) === fault;
  const filters = [
    ['arm', arm, (cell: CellDigest) => cell.arm === arm],
    ['workload', workload, (cell: CellDigest) => isOfWorkload(cell, workload ?? '')],
    ['fault', fault, hasFault],
    ['rate', rate, (cell: CellDigest) => cell.rate === rate],
  ] as const;
  let cells = run.cells;
  for (const [key, wanted, matches] of filters.filter((filter) => filter[1] !== undefined)) {
    const known = [...new Set(cells.flatMap((cell) => cell[key]?.toString() ?? []))];
    cells = cells.filter(matches);
    if (cells.length > 0) continue;
    if (known.length === 0) throw noMatch(rule, 'the run has no faults. Gate a run of `railgauge faults`.');
    throw noMatch(rule, `there is no ${key} "${wanted}". ${didYouMean(String(wanted), known)}`);
  }
  return cells;
}
