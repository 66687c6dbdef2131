// The process behind each of `run --workers`.

import { preferShortPauses } from '../command/measuring.js';
import { type ScenarioFlags, scenarioOf } from '../command/scenario-flags.js';
import { serveAsWorker } from '../features/shards/worker.js';

preferShortPauses();
serveAsWorker((flags) => scenarioOf(flags as ScenarioFlags));
