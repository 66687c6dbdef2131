import { setFlagsFromString } from 'node:v8';

/**
 * Where the sender has only one core, V8's helper threads take it in turns of several milliseconds. Less inlining makes
 * each compilation short, and one thread scavenges a heap this small sooner than several. The library leaves its
 * host's settings alone.
 */
export function preferShortPauses(): void {
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
  setFlagsFromString('--no-parallel-scavenge');
}
