import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';
import { fileError, InputError } from '../base/errors.js';
import { quoted, someOf } from '../base/words.js';
import type { Frozen } from './age.js';
import type { CorpusSummary } from './read.js';
import { describeCounts } from './wording.js';
import { type Mapping, mappingSchema } from './workload-spec.js';
import { writeNewFile } from './write.js';

const manifestSchema = z.object({
  formatVersion: z.literal(1),
  corpus: z.string(),
  frozenAt: z.string(),
  sha256: z.string(),
  /** The hash of each of the items' `fields`, which decide a stratified sample. Those added later are not checked. */
  fieldsSha256: z.record(z.string(), z.string()).default({}),
  items: z.int(),
  attack: z.int(),
  benign: z.int(),
  /**
   * How the file was read.
   * @type [keys](scenario.md#reading-a-corpus)
   */
  mapping: mappingSchema,
  /** The version, from the second on, which `corpus extend` makes. */
  version: z.int().min(1).optional(),
  /** The earlier versions that runs replay as well. */
  slices: z.array(z.int().min(1)).optional(),
});

export type CorpusManifest = z.infer<typeof manifestSchema>;

/** Where a corpus's manifest is looked for when none is named. */
export const manifestBeside = (path: string): string => `${path.replace(/[\\/]+$/, '')}.manifest.json`;

export function freezeCorpus(
  corpus: CorpusSummary,
  mapping: Mapping,
  out: string,
  versions: Pick<CorpusManifest, 'version' | 'slices'> = {},
): CorpusManifest {
  const { items, attack, benign } = corpus.census;
  const manifest: CorpusManifest = {
    formatVersion: 1,
    corpus: basename(corpus.path),
    frozenAt: new Date().toISOString(),
    sha256: corpus.sha256,
    fieldsSha256: corpus.fieldsSha256,
    items,
    attack,
    benign,
    mapping,
    ...versions,
  };
  writeNewFile(out, [`${JSON.stringify(manifest, null, 2)}\n`]);
  return manifest;
}

export function readManifest(path: string): CorpusManifest {
  try {
    return manifestSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw fileError(path, error);
    throw new InputError(`${path}: not a corpus manifest of formatVersion 1. Restore it, or run corpus freeze again.`);
  }
}

/** The manifest that a corpus is checked against: the one named, or else the one beside it, if any. */
export function manifestFor(path: string, named?: string): string | undefined {
  return named ?? [manifestBeside(path)].find(existsSync);
}

function changeSince(manifest: CorpusManifest, corpus: CorpusSummary): string | undefined {
  if (manifest.sha256 !== corpus.sha256) {
    const [then, now] = [describeCounts(manifest), describeCounts(corpus.census)];
    return then === now ? `it still has ${now}, but some differ` : `it had ${then} and has ${now}`;
  }
  const changed = Object.entries(manifest.fieldsSha256).filter(([name, hash]) => corpus.fieldsSha256[name] !== hash);
  return changed.length > 0 ? `its items differ in ${someOf(changed.map(([name]) => quoted(name)))}` : undefined;
}

export const isAsFrozen = (corpus: CorpusSummary, path: string): boolean => !changeSince(readManifest(path), corpus);

/** Checks a corpus against the manifest at `path`. */
export function verifyFrozen(corpus: CorpusSummary, path: string): Frozen {
  const manifest = readManifest(path);
  const change = changeSince(manifest, corpus);
  if (!change) return { at: manifest.frozenAt, version: manifest.version ?? 1 };
  const mapping = JSON.stringify(manifest.mapping);
  const reading = mapping === '{}' ? '' : ` It was frozen as read with ${mapping}.`;
  throw new InputError(
    `${corpus.path} has changed since it was frozen: ${change}.${reading} Restore it, or remove ${path} and freeze it again.`,
  );
}
