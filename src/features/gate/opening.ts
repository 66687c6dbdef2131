import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { count } from '../../base/format.js';
import { at, parseJson } from '../../base/json.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { Occasion, Opening } from '../../render/opening.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import type { Check } from './check.js';
import type { GateResult } from './gate.js';
import { checksTable, headline, measuredText } from './tables.js';

const NAMED = 3;
const LISTS = ['checks', 'problems', 'skipped'];

/** What `run --gate` left in the run's folder: null if nothing, or if it is of another run. */
export function storedGate({ folder, summary }: Occasion): GateResult | 'damaged' | null {
  const path = folder === undefined ? null : join(folder, 'gate.json');
  if (path === null || !existsSync(path)) return null;
  const stored = parseJson(readFileSync(path, 'utf8'));
  if (!LISTS.every((key) => Array.isArray(at(stored, key)))) return 'damaged';
  return at(stored, 'run', 'id') === summary.id
    ? ({ notShownWorse: [], ...(stored as object) } as unknown as GateResult)
    : null;
}

const armsOf = (checks: readonly Check[]): string[] => [...new Set(checks.map(({ arm }) => arm))];

/** A sentence for each arm, with a check of each rule. */
function told(checks: readonly Check[], verb: string): string[] {
  const arms = [...groupBy(checks, ({ arm }) => arm)].map(([arm, own]) => {
    const rules = [...groupBy(own, ({ rule }) => rule)].flatMap(([rule, same]) => {
      const badness = ({ estimate, bound }: Check): number => (estimate?.value ?? 0) * (bound === 'min' ? -1 : 1);
      const [worst] = same.toSorted((a, b) => badness(b) - badness(a));
      if (!worst) return [];
      const where = `${worst.workload}${worst.family === null ? '' : `, family ${worst.family}`}`;
      const more = same.length > 1 ? `, the worst of ${count(same.length)}` : '';
      return `${rule} with ${measuredText(worst)} on ${where}${more}`;
    });
    return `${arm} ${verb} ${rules.slice(0, NAMED).join('; and ')}${rules.length > NAMED ? '; and more' : ''}.`;
  });
  return arms.length > NAMED ? [...arms.slice(0, NAMED), `So do ${count(arms.length - NAMED)} more.`] : arms;
}

export function gateOpening(occasion: Occasion): Opening | undefined {
  const result = storedGate(occasion);
  if (result === null) return undefined;
  if (result === 'damaged') {
    const claim = 'This run was gated, but its gate.json is damaged. `railgauge gate` gives the result again.';
    return { kind: 'result', claims: [claim], adverse: true };
  }
  const { checks, problems, outcome } = result;
  const those = (decision: Check['decision']): Check[] => checks.filter((check) => check.decision === decision);
  const [failed, open] = [told(those('fail'), 'breaks'), told(those('inconclusive'), 'is not yet shown to meet')];
  const clear = [...groupBy(checks, ({ arm }) => arm)].flatMap(([arm, own]) =>
    own.every(({ decision }) => decision === 'pass') ? arm : [],
  );
  const [worst, leading] = failed.length > 0 ? [those('fail'), failed] : [those('inconclusive'), open];
  // One arm's story fits the first sentence; several are a list.
  const isCrowded = leading.length > 1;
  const rules = listed([...new Set(checks.map(({ rule }) => rule))], 5);
  return {
    kind: 'result',
    claims: [
      sentences(
        `${headline(result)}.`,
        ...problems.slice(0, 1),
        isCrowded
          ? `${listed(armsOf(worst))} ${failed.length > 0 ? 'each break a rule' : 'are not yet shown to meet every rule'}.`
          : leading[0],
        clear.length > 0 && `${listed(clear)} met every rule${result.decision === 'pass' ? `: ${rules}` : ''}.`,
      ),
    ],
    details: [...failed, ...open].slice(isCrowded ? 0 : 1),
    adverse: outcome !== 'pass',
    tables: checks.length > 0 ? [checksTable(result)] : [],
    percentile: PERCENTILE_NAMES.findLast((name) => checks.some(({ metric }) => metric === name)),
  };
}
