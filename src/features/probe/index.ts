import type { Feature } from '../../product/feature.js';

export default { commands: { probe: () => import('./command.js') } } satisfies Feature;
