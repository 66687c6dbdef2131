import type { Feature } from '../../product/feature.js';

export default { commands: { serve: () => import('./command.js') } } satisfies Feature;
