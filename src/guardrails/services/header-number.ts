import type { Reply } from '../../load/reply.js';

/** Undefined when the header is absent or holds no number. */
export function headerNumber(reply: Reply, name: string): number | undefined {
  const value = Number.parseFloat(reply.header(name) ?? '');
  return Number.isFinite(value) ? value : undefined;
}
