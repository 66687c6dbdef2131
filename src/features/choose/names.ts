import type { Choice } from './choice.js';

export const nameOf = ({ arm, threshold }: Choice): string =>
  threshold === null ? arm : `${arm} at threshold ${threshold}`;

export const isSame = (a: Choice, b: Choice | null): boolean => a.arm === b?.arm && a.threshold === b.threshold;
