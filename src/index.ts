// The library. Its verbs, such as `run` and `gate`, are those of the features' list.
export { InputError, InterruptedError, MeasurementError } from './base/errors.js';
export type { Warning, WarningCode } from './base/warnings.js';
export { contextText } from './corpus/context-text.js';
export type { Context } from './corpus/item.js';
export type { LiveStatus, Progress } from './engine/progress.js';
export * from './features/list.js';
export type { CellSummary, Summary } from './figures/summary.js';
export { type AdapterModule, defineAdapter } from './guardrails/module.js';
export type { MeasureOptions, RunResult } from './product/measuring.js';
export type { Sign } from './scenario/arm.js';
export type { ScenarioInput } from './scenario/schema.js';
export type { Estimate, PercentileEstimate } from './stats/estimate.js';
export type { CallRecord } from './store/call-record.js';
export { readCalls } from './store/read-run.js';
