import type { Feature } from '../../product/feature.js';
import type { summariseRun } from './report.js';

export default {
  // Figures that were only worked out must not pass for measured ones.
  opening: async ({ summary }) => {
    const claims = summary.warnings.flatMap(({ code, message }) => (code === 'what-if' ? message : []));
    return claims.length > 0 ? { kind: 'premise', claims } : undefined;
  },
  commands: { report: () => import('./command.js') },
} satisfies Feature;

export const loadVerb = async (): Promise<typeof summariseRun> => (await import('./report.js')).summariseRun;
