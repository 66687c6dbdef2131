import type { Feature } from '../../product/feature.js';

export default { commands: { init: () => import('./command.js') } } satisfies Feature;
