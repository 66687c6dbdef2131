import type { Warning } from '../../input/warning.js';
import type { FaultFigures } from './figures.js';

/** `cells` are the summary's. */
export function faultWarnings(
  cells: readonly (FaultFigures & { id: string; arm: string; fault?: string })[],
): Warning[] {
  return cells.flatMap(({ id, arm, fault, failurePath: path }) => {
    if (!path) return [];
    const warnings: Warning[] = [];
    const warn = (code: string, message: string): void => {
      warnings.push({ code, cell: id, message: `${arm} under ${fault} ${message}` });
    };
    if (path.recovered === false) {
      warn(
        'never-recovered',
        'was not healthy again by the end of the wait, so no later case was run on it. A breaker or a connection pool may be stuck. If it only needs longer, raise faults.recovery.',
      );
    }
    if (path.behaviour === 'unaffected' && path.detectorCallsPerRequest === 0) {
      warn(
        'fault-not-reached',
        'never called its detector, so the fault was not tested. The gateway probably caches verdicts; turn that off.',
      );
    }
    if (path.behaviour === null) {
      warn(
        'behaviour-unknown',
        'kept its verdicts, but on items of one kind only, so failing open or closed could look the same. Use attacks that it blocks and benign items that it allows.',
      );
    }
    return warnings;
  });
}
