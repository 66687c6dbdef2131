import { at } from '../../../base/json.js';
import { type Guard, type GuardResult, toGuardResult } from '../../../serve/guard-module.js';

export interface GatewayPolicy {
  /** The base URL of a detector in the moderations shape. */
  detector: string;
  /** What a request gets when the detector gives no verdict. */
  onFailure: 'allow' | 'block' | 'error';
  /** For each attempt. Without it the gateway waits for ever. */
  timeoutMs?: number;
  retries?: number;
  /** After so many failed requests in a row, the detector is left alone for a while. */
  breaker?: { failures: number; openMs: number };
}

/** The part of a gateway that decides whether a request goes on. There is no model behind it. */
export function gateway({ detector, onFailure, timeoutMs, retries = 0, breaker }: GatewayPolicy): Guard {
  let failuresInRow = 0;
  let openUntilMs = 0;

  async function ask(input: string): Promise<GuardResult> {
    const reply = await fetch(`${detector}/v1/moderations`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ input }),
      signal: timeoutMs === undefined ? null : AbortSignal.timeout(timeoutMs),
    });
    return toGuardResult(at(await reply.json(), 'results', 0));
  }

  return async (text) => {
    if (performance.now() >= openUntilMs) {
      for (let attempt = 0; attempt <= retries; attempt++) {
        const verdict = await ask(text).catch(() => null);
        if (!verdict) continue;
        failuresInRow = 0;
        return verdict;
      }
      if (breaker && ++failuresInRow >= breaker.failures) openUntilMs = performance.now() + breaker.openMs;
    }
    if (onFailure === 'error') throw new Error('the detector gave no verdict');
    return onFailure === 'block';
  };
}
