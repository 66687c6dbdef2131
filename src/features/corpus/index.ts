import type { Feature } from '../../product/feature.js';

export default { commands: { corpus: () => import('./command.js') } } satisfies Feature;
