import type { Feature } from '../../product/feature.js';

export default { commands: { completion: () => import('./command.js') } } satisfies Feature;
