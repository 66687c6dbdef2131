import type { Feature } from '../../product/feature.js';

export default { commands: { calibrate: () => import('./command.js') } } satisfies Feature;
