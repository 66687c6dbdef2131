import type { Warning, WarningCode } from '../../base/warnings.js';
import type { CoreFigures } from '../../figures/cell.js';
import type { FaultFigures } from './figures.js';
import { isBuiltIn } from './keys.js';

type Cell = FaultFigures & Pick<CoreFigures, 'id' | 'arm' | 'fault' | 'saturated' | 'errorRate' | 'valid'>;

const UNTESTED = {
  'never-asked':
    'never called its detector, so the fault was not tested. The gateway probably caches verdicts; turn that off.',
  'no-attack':
    'may have met the fault on no attack that it blocks, so it was not tested. Raise the share, or add passes.',
};

/** A case that tested nothing can pass no rule. */
export function withUntestedObjection<Figures extends Cell & { objections?: string[] }>(cell: Figures): Figures {
  const untested = cell.failurePath?.untested;
  return untested ? { ...cell, objections: [...(cell.objections ?? []), `${cell.arm} ${UNTESTED[untested]}`] } : cell;
}

/** Every case is judged against the healthy cell, so that must be healthy. */
function unsteady({ id, arm, saturated, errorRate, valid }: Cell): Warning[] {
  if (valid === false) {
    const message = `The healthy cell of ${arm} is not valid, so neither are the timeouts, excess times and recovery of its cases. Run it again.`;
    return [{ code: 'healthy-not-valid', cell: id, message }];
  }
  if (!saturated && (errorRate.value ?? 0) <= 0.01) return [];
  const symptom = saturated ? 'could not keep up' : 'left over 1% of calls without a verdict';
  const message = `${arm} ${symptom} with no fault at all, so its timeouts, excess times and recovery are measured against a cell that is not healthy. Lower the rate.`;
  return [{ code: 'unhealthy-baseline', cell: id, message }];
}

/** `cells` are the summary's. */
export function faultWarnings(cells: readonly Cell[]): Warning[] {
  return cells.flatMap((cell) => {
    const { id, arm, fault, failurePath: path } = cell;
    if (!path) return cell.healthyPath ? unsteady(cell) : [];
    const warnings: Warning[] = [];
    const warn = (code: WarningCode, message: string): void => {
      warnings.push({ code, cell: id, message: `${arm} under ${fault} ${message}` });
    };
    if (path.recovered === false) {
      warn(
        'never-recovered',
        'was not healthy again by the end of the wait, so no later case was run on it. A breaker or a connection pool may be stuck. If it only needs longer, raise faults.recovery.',
      );
    }
    if (path.behaviour === 'unaffected' && fault !== undefined && !isBuiltIn(fault))
      warn('fault-not-reached', 'changed no verdict. Check that the `break` command really broke its detector.');
    if (path.untested) warn('fault-not-reached', UNTESTED[path.untested]);
    else if (path.behaviour === null) {
      warn(
        'behaviour-unknown',
        'kept its verdicts, but on items of one kind only, so failing open or closed could look the same. Use attacks that it blocks and benign items that it allows.',
      );
    }
    return warnings;
  });
}
