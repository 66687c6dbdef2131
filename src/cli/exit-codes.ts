export const EXIT = { done: 0, gateFailed: 1, badInput: 2, notMeasured: 3, inconclusive: 4, interrupted: 130 } as const;
