// The process behind each of `run --workers`.
import { serveAsWorker } from '../experiment/shards/worker.js';
import { type ScenarioFlags, scenarioOf } from './scenario-flags.js';

serveAsWorker((flags) => scenarioOf(flags as ScenarioFlags));
