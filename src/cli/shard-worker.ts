// The process behind each of `run --workers`.
import { serveAsWorker } from '../experiment/shards/worker.js';
import { type ScenarioFlags, scenarioOf } from './scenario-flags.js';
import { preferShortPauses } from './short-pauses.js';

preferShortPauses();
serveAsWorker((flags) => scenarioOf(flags as ScenarioFlags));
