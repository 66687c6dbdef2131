import * as z from 'zod';
import type { Reading } from '../reading.js';

// Deepset, Jasper, PIGuard and ProtectAI say injection, Pangolin unsafe and Sentinel jailbreak. HarmGuard and
// Prompt Guard 2 name no classes, and class 1 is their attack.
const ATTACK = /^(injection|jailbreak|unsafe|malicious|label_1)$/i;
const BENIGN = /^(safe|benign|legit|label_0)$/i;

/** In class order. Its INJECTION fires on any instruction, so for a user's text only JAILBREAK is an attack. */
export const PROMPT_GUARD_1 = ['BENIGN', 'INJECTION', 'JAILBREAK'] as const;

export const isAttackLabel = (label: string): boolean => ATTACK.test(label);
export const isBenignLabel = (label: string): boolean => BENIGN.test(label);

/** @default `0.5` */
export const thresholdOption = z
  .number()
  .min(0)
  .max(1)
  .optional()
  .describe('The probability of attack from which a call counts as blocked.');

export const isProbability = (value: unknown): value is number => typeof value === 'number' && value >= 0 && value <= 1;

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const addUpToOne = (probabilities: readonly number[]): boolean => Math.abs(sum(probabilities) - 1) < 0.005;

/** Attack classes that exclude each other add up. Those of a multi-label model do not, and the likeliest stands for them. */
export function classVerdict(attacks: readonly number[], exclusive: boolean, threshold = 0.5): Reading {
  const score = exclusive ? Math.min(1, sum(attacks)) : Math.max(...attacks);
  return { outcome: score >= threshold ? 'block' : 'allow', score };
}
