import type { Feature } from '../../product/feature.js';
import { shardEvent, shardTurnEvent } from './merge-events.js';
import { shardWarnings } from './warnings.js';

export { shardedRun, shardFlags } from './flags.js';

export default {
  events: [shardEvent, shardTurnEvent],
  warnings: shardWarnings,
  commands: {
    merge: () => import('./merge-command.js'),
    kubernetes: () => import('./kubernetes-command.js'),
    'shard-worker': () => import('./worker.js'),
  },
} satisfies Feature;
