import { InputError } from '../../base/errors.js';
import type { Warning } from '../../base/warnings.js';
import { type Decision, worstOf } from '../../figures/decide.js';
import { type CellDigest, type Digest, defectsOf } from '../../figures/stored/digest.js';
import { apartMs, deliberateDifferences, settingDifferences } from '../../figures/stored/match.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import { type Check, type CheckOrSkip, type Evidence, isCheck, newCheck, type Rule, type Skipped } from './check.js';
import { isUntimed } from './limits.js';
import { grownCorpusWarnings } from './reference.js';
import type { Gate } from './rules.js';
import { cellsInScope, noMatch } from './scope.js';
import { upheld } from './uphold.js';

type RunFacts = Pick<Digest, 'id' | 'name' | 'startedAt'>;

/** What `gate --json` prints, and gate.json holds. `run --gate --json` prints the summary with this under `gate`. */
export interface GateResult {
  formatVersion: number;
  /** What the evidence shows. */
  decision: Decision | 'not-valid';
  /** The same after `--inconclusive`: what the exit code says. */
  outcome: Decision | 'not-valid';
  /** Why it is not valid. Then no rule is checked. */
  problems: string[];
  /** An entry for each rule and cell. */
  checks: Check[];
  /** The checks of rates that `on` did not name and that did not fail. One that failed is in `checks`. */
  notShownWorse: Check[];
  /** The cells that a rule left out. */
  skipped: Skipped[];
  /**
   * The run's `id`, `name` and `startedAt`.
   * @type object
   */
  run: RunFacts;
  /** The stored run's `id`, `name` and `startedAt`, and as `apartMs` the time between the two starts. */
  against: (RunFacts & { apartMs: number | null }) | null;
  /** Rounds that were run again, for all arms, because the generator stalled in them. */
  redoneRounds: number;
  warnings: Warning[];
}

const factsOf = ({ id, name, startedAt }: Digest): RunFacts => ({ id, name, startedAt });

/** Why a run can neither be gated nor be gated against. `name` begins each sentence. */
export function problemsWith(run: Digest, name: string, cells: readonly CellDigest[] = run.cells): string[] {
  if (run.cells.some((cell) => rulesOf(cell).overloads)) {
    throw new InputError(
      `${name.toLowerCase()} is a capacity search, which overloads on purpose. Gate a \`run\` at the rate that you need.`,
    );
  }
  const isDamaged = run.complete && run.warnings.some(({ code }) => code === 'damaged-log');
  const defects = [
    ...defectsOf(run, cells),
    ...(isDamaged ? ['has a log with damaged lines; copy or run it again'] : []),
  ];
  return defects.map((defect) => `${name} ${defect}.`);
}

function checksOf(rule: Rule, evidence: Evidence): CheckOrSkip[] {
  const results = cellsInScope(rule, evidence.run).flatMap((cell) =>
    cell.skipped === undefined || rule.unnamed
      ? rule.check(cell, evidence).map((result) => (isCheck(result) ? upheld(result, cell, evidence) : result))
      : newCheck(rule, cell, { decision: 'inconclusive', reason: `The cell was skipped: ${cell.skipped}.` }),
  );
  if (rule.unnamed) return results.filter(isCheck);
  if (results.some((result) => isCheck(result) && !isUntimed(result.reason))) {
    return [...results, ...(rule.missing?.(evidence) ?? [])];
  }
  const reasons = new Map(results.map(({ cell, reason }) => [reason, `${cell}: ${reason}`]));
  throw noMatch(rule, [...reasons.values()].slice(0, 5).join('; ').replace(/\w$/, '$&.'));
}

function storedRunWarnings(checks: readonly Check[], run: Digest, stored: Digest): Warning[] {
  if (run.id === stored.id) return [{ code: 'same-run', message: 'The stored run is this very run.' }];
  const settings = checks.flatMap((check) => {
    const cell = run.cells.find(({ id }) => id === check.cell);
    const other = stored.cells.find(({ id }) => id === check.reference?.cell);
    return cell && other ? deliberateDifferences({ run: stored, cell: other }, { run, cell }) : [];
  });
  const changes = settings.map(({ setting, a, b }) => `${setting} (${JSON.stringify(a)}, now ${JSON.stringify(b)})`);
  if (changes.length === 0) return [];
  const message = `The stored run differs in ${[...new Set(changes)].join(', ')}. Store a new one if that was not meant.`;
  return [{ code: 'settings-differ', message }];
}

function sameArmWarnings(checks: readonly Check[], run: Digest): Warning[] {
  const twins = checks.flatMap((check) => {
    const [cell, other] = [check.cell, check.reference?.cell].map((id) => run.cells.find((one) => one.id === id));
    const isTwin = cell && other && settingDifferences({ run, cell: other }, { run, cell }).length === 0;
    return isTwin ? [`${cell.arm} and ${other.arm}`] : [];
  });
  return [...new Set(twins)].map((arms) => ({
    code: 'same-arm',
    message: `${arms} have the same address and settings, so the gate compares a server with itself.`,
  }));
}

function notMeasured(run: Digest, stored: Digest): Warning[] {
  const dropped = (['group', 'arm'] as const).flatMap((key) => {
    const own = new Set(run.cells.map((cell) => cell[key]));
    const names = [...new Set(stored.cells.map((cell) => cell[key]))].filter((name) => !own.has(name));
    return key === 'arm' ? names.map((name) => `the arm ${name}`) : names;
  });
  const message = `The stored run also has ${dropped.join(', ')}, which this run did not measure.`;
  return dropped.length > 0 ? [{ code: 'not-measured', message }] : [];
}

function outcomeOf(decision: Decision, checks: readonly Check[], inconclusive: Gate['inconclusive']): Decision {
  if (decision !== 'inconclusive' || inconclusive === undefined) return decision;
  const canPass = checks.every((check) => check.decision === 'pass' || check.waivable);
  return inconclusive === 'fail' || canPass ? inconclusive : decision;
}

/** Holds a run to the rules. Throws an InputError for a rule that can be held against nothing. */
export function applyGate(gate: Gate, evidence: Evidence): GateResult {
  const { run, stored } = evidence;
  // A cell that was skipped on purpose spoils no other, and no rule passes on it.
  const measured = run.cells.filter(({ skipped }) => skipped === undefined);
  const problems = [
    ...problemsWith(run, 'The run', measured),
    ...(stored ? problemsWith(stored, 'The stored run') : []),
  ];

  const resultsOf = (rules: readonly Rule[]): CheckOrSkip[] =>
    problems.length > 0 ? [] : rules.flatMap((rule) => checksOf(rule, evidence));
  const results = resultsOf(gate.rules.filter((rule) => !rule.unnamed));
  const unnamed = resultsOf(gate.rules.filter((rule) => rule.unnamed)).filter(isCheck);
  const checks = [...unnamed.filter(({ decision }) => decision === 'fail'), ...results.filter(isCheck)];
  const decision = worstOf(checks.map((check) => check.decision));
  const redone = new Map(run.cells.map(({ group, redoneRounds }) => [group, redoneRounds]));
  return {
    formatVersion: FORMAT_VERSION,
    decision: problems.length > 0 ? 'not-valid' : decision,
    outcome: problems.length > 0 ? 'not-valid' : outcomeOf(decision, checks, gate.inconclusive),
    problems,
    checks,
    notShownWorse: unnamed.filter(({ decision }) => decision !== 'fail'),
    skipped: results.filter((result): result is Skipped => !isCheck(result)),
    run: factsOf(run),
    against: stored ? { ...factsOf(stored), apartMs: apartMs(stored, run) } : null,
    redoneRounds: [...redone.values()].reduce((sum, rounds) => sum + rounds, 0),
    warnings: [
      ...(stored
        ? [...storedRunWarnings(checks, run, stored), ...notMeasured(run, stored), ...grownCorpusWarnings(run, stored)]
        : sameArmWarnings(checks, run)),
      ...run.warnings,
    ],
  };
}
