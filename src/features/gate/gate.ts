import { InputError } from '../../base/errors.js';
import type { Warning } from '../../base/warnings.js';
import { type Decision, worstOf } from '../../figures/decide.js';
import { type Digest, defectsOf } from '../../figures/stored/digest.js';
import { apartMs, settingDifferences } from '../../figures/stored/match.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import { type Check, type CheckOrSkip, type Evidence, isCheck, type Rule, type Skipped } from './check.js';
import { NO_STREAM } from './limits.js';
import type { Gate } from './rules.js';
import { cellsInScope, noMatch } from './scope.js';

type RunFacts = Pick<Digest, 'id' | 'name' | 'startedAt'>;

/** What `gate --json` prints. */
export interface GateResult {
  formatVersion: number;
  /** What the evidence shows. */
  decision: Decision | 'not-valid';
  /** The same after `--inconclusive`: what the exit code says. */
  outcome: Decision | 'not-valid';
  /** Why it is not valid. Then no rule is checked. */
  problems: string[];
  checks: Check[];
  skipped: Skipped[];
  run: RunFacts;
  against: (RunFacts & { apartMs: number | null }) | null;
  /** Rounds that were run again, for all arms, because the generator stalled in them. */
  redoneRounds: number;
  warnings: Warning[];
}

const factsOf = ({ id, name, startedAt }: Digest): RunFacts => ({ id, name, startedAt });

/** Why a run can neither be gated nor be gated against. `name` begins each sentence. */
export function problemsWith(run: Digest, name: string): string[] {
  if (run.cells.some((cell) => rulesOf(cell).overloads)) {
    throw new InputError(
      `${name.toLowerCase()} is a capacity search, which overloads on purpose. Gate a \`run\` at the rate that you need.`,
    );
  }
  return defectsOf(run).map((defect) => `${name} ${defect}.`);
}

function checksOf(rule: Rule, evidence: Evidence): CheckOrSkip[] {
  const results = cellsInScope(rule, evidence.run).flatMap((cell) => rule.check(cell, evidence));
  if (results.some((result) => isCheck(result) && result.reason !== NO_STREAM)) return results;
  const reasons = new Map(results.map(({ cell, reason }) => [reason, `${cell}: ${reason}`]));
  throw noMatch(rule, [...reasons.values()].slice(0, 5).join('; ').replace(/\w$/, '$&.'));
}

/** These follow from the check calls unless set, or are an address that a CI job picks afresh. */
const INCIDENTAL = ['warmupMs', 'timeoutMs', 'url'];

function storedRunWarnings(checks: readonly Check[], run: Digest, stored: Digest): Warning[] {
  if (run.id === stored.id) return [{ code: 'same-run', message: 'The stored run is this very run.' }];
  const settings = checks.flatMap((check) => {
    const cell = run.cells.find(({ id }) => id === check.cell);
    const other = stored.cells.find(({ id }) => id === check.reference?.cell);
    return cell && other ? settingDifferences({ run: stored, cell: other }, { run, cell }) : [];
  });
  const changes = settings
    .filter(({ setting }) => !INCIDENTAL.includes(setting))
    .map(({ setting, a, b }) => `${setting} (${JSON.stringify(a)}, now ${JSON.stringify(b)})`);
  if (changes.length === 0) return [];
  const message = `The stored run differs in ${[...new Set(changes)].join(', ')}. Store a new one if that was not meant.`;
  return [{ code: 'settings-differ', message }];
}

function droppedLoads(run: Digest, stored: Digest): Warning[] {
  const groups = new Set(run.cells.map(({ group }) => group));
  const dropped = [...new Set(stored.cells.map(({ group }) => group))].filter((group) => !groups.has(group));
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
  const problems = [...problemsWith(run, 'The run'), ...(stored ? problemsWith(stored, 'The stored run') : [])];

  const results = problems.length > 0 ? [] : gate.rules.flatMap((rule) => checksOf(rule, evidence));
  const checks = results.filter(isCheck);
  const decision = worstOf(checks.map((check) => check.decision));
  const redone = new Map(run.cells.map(({ group, redoneRounds }) => [group, redoneRounds]));
  return {
    formatVersion: FORMAT_VERSION,
    decision: problems.length > 0 ? 'not-valid' : decision,
    outcome: problems.length > 0 ? 'not-valid' : outcomeOf(decision, checks, gate.inconclusive),
    problems,
    checks,
    skipped: results.filter((result): result is Skipped => !isCheck(result)),
    run: factsOf(run),
    against: stored ? { ...factsOf(stored), apartMs: apartMs(stored, run) } : null,
    redoneRounds: [...redone.values()].reduce((sum, rounds) => sum + rounds, 0),
    warnings: [
      ...(stored ? [...storedRunWarnings(checks, run, stored), ...droppedLoads(run, stored)] : []),
      ...run.warnings,
    ],
  };
}
