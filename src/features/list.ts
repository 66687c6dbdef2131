// Every feature, in the order of the help. What is exported here, the library exports.
import { add, addWithVerb } from '../product/registry.js';

add(() => import('./demo/index.js'));
add(() => import('./init/index.js'));
add(() => import('./probe/index.js'));
export const run = addWithVerb(() => import('./run/index.js'));
export const choose = addWithVerb(() => import('./choose/index.js'));
export const capacity = addWithVerb(() => import('./capacity/index.js'));
export const faults = addWithVerb(() => import('./faults/index.js'));
export const compare = addWithVerb(() => import('./compare/index.js'));
export const gate = addWithVerb(() => import('./gate/index.js'));
export const trend = addWithVerb(() => import('./trend/index.js'));
export const summariseRun = addWithVerb(() => import('./report/index.js'));
export const score = addWithVerb(() => import('./score/index.js'));
add(() => import('./corpus/index.js'));
add(() => import('./shards/index.js'));
add(() => import('./calibrate/index.js'));
add(() => import('./profile/index.js'));
add(() => import('./serve/index.js'));
add(() => import('./completion/index.js'));
add(() => import('./judge/index.js'));
add(() => import('./combined/index.js'));
add(() => import('./tasks/index.js'));
add(() => import('./sweep/index.js'));
add(() => import('./background/index.js'));

export type { Background } from './background/index.js';
export type { Capacity, CapacityOptions } from './capacity/index.js';
export type { Candidate, ChoiceResult, ChooseOptions } from './choose/index.js';
export type { PartFigures } from './combined/index.js';
export type { CompareOptions, Comparison } from './compare/index.js';
export type { FailurePath } from './faults/index.js';
export type { GateOptions, GateResult } from './gate/index.js';
export type { JudgeInput } from './judge/index.js';
export type { RunOptions } from './run/index.js';
export type { ScoreOptions, Scores } from './score/index.js';
export type { TaskFigures } from './tasks/index.js';
export type { Trend, TrendOptions } from './trend/index.js';
