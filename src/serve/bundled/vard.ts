import vard from '@andersmyrmel/vard';
import type { GuardResult } from '../guard-module.js';

// By default vard flags every text of over 10,000 characters without reading it.
const detector = vard.strict().maxLength(Number.MAX_SAFE_INTEGER);

/** The pattern-based detector @andersmyrmel/vard, with its strict preset, on the whole text. */
export default function wholeText(text: string): GuardResult {
  const result = detector.safeParse(text);
  if (result.safe) return { flagged: false, score: 0 };
  return { flagged: true, score: result.threats.reduce((worst, threat) => Math.max(worst, threat.severity), 0) };
}
