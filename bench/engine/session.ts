import { percent } from '../../src/base/format.js';
import { calmest, SPOILED_SHARE } from './noise.js';
import { describe, type Figures, Results } from './results.js';
import type { Rig } from './rig.js';
import type { Sender } from './sender.js';

/** One sender's part in a comparison, or null if it has none. */
export type Part = (sender: Sender) => Promise<Figures | null>;

/** What the sections share: the rig, the senders that take part, and the results so far. */
export class Session {
  readonly results = new Results();
  /** Comparisons that were run again for noise, and noisy ones that had to be kept. */
  readonly noise = { repeated: 0, spoiled: 0 };

  constructor(
    readonly rig: Rig,
    readonly senders: readonly Sender[],
    readonly repeats: number,
    private readonly spareRepeats: number,
  ) {}

  record(sender: string, figures: Figures): void {
    console.error(`  ${sender}: ${describe(figures)}`);
    this.results.add(sender, figures);
  }

  /** The senders take turns. If the host spoils one's turn, the whole comparison is run again. */
  async compare(part: Part): Promise<void> {
    const { kept, repeated, spoiled } = await calmest(
      async () => {
        const result = new Map<string, Figures>();
        this.rig.noise = 0;
        for (const sender of this.senders) {
          const figures = await part(sender);
          if (!figures) continue;
          console.error(`  ${sender.name}: ${describe(figures)}`);
          result.set(sender.name, figures);
        }
        const { noise } = this.rig;
        const verdict = noise < SPOILED_SHARE ? 'calm' : 'spoiled';
        if (result.size > 0) console.error(`  ${verdict}: the host took up to ${percent(noise)} of a turn\n`);
        return { result, noise };
      },
      this.repeats,
      this.spareRepeats,
    );
    for (const result of kept) for (const [sender, figures] of result) this.results.add(sender, figures);
    this.noise.repeated += repeated;
    this.noise.spoiled += spoiled;
  }
}
