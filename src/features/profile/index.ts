import type { Feature } from '../../product/feature.js';

export default { commands: { profile: () => import('./command.js') } } satisfies Feature;
