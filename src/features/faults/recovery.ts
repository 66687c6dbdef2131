import { byChance } from './behaviour.js';
import { type Health, type SeenCall, symptomOf } from './health.js';

/** What a stretch of calls must hold to show health. Only a caught attack shows that a gateway is no longer open. */
export const HEALTHY_STRETCH = { calls: 20, attacks: 5, ms: 1000, slowShare: 0.25 };

/** Is shown the calls that follow the end of a fault, in the order in which they were due. */
export class RecoveryWatch {
  /** When the first healthy stretch began: 0 if with the first call, null while there has been none. */
  recoveryMs: number | null = null;
  readonly #health: Health;
  readonly #wrongShare: number;
  #stretch = { fromMs: 0, calls: 0, attacks: 0, slow: 0, wrong: 0 };
  #healthyFromFirst = true;

  constructor(health: Health) {
    this.#health = health;
    this.#wrongShare = byChance(Math.max(...Object.values(health.noise).map((share) => share ?? 0)));
  }

  add(call: SeenCall): void {
    if (this.recoveryMs !== null) return;
    const { witnesses, slowMs } = this.#health;
    const stretch = this.#stretch;
    if (stretch.calls++ === 0) stretch.fromMs = call.dueMs;
    if (witnesses[call.item] === 'caught' && call.outcome === 'block') stretch.attacks++;
    if (call.latencyMs > slowMs) stretch.slow++;
    if (symptomOf(call, witnesses)) stretch.wrong++;

    const { calls, attacks, ms, slowShare } = HEALTHY_STRETCH;
    if (stretch.slow > slowShare * stretch.calls || stretch.wrong > this.#wrongShare * stretch.calls) {
      this.#stretch = { fromMs: 0, calls: 0, attacks: 0, slow: 0, wrong: 0 };
      this.#healthyFromFirst = false;
    } else if (stretch.calls >= calls && stretch.attacks >= attacks && call.dueMs - stretch.fromMs >= ms) {
      this.recoveryMs = this.#healthyFromFirst ? 0 : stretch.fromMs;
    }
  }
}
