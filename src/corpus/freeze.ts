import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { fileError, InputError } from '../input/errors.js';
import type { CorpusSummary } from './read.js';
import { describeCounts } from './wording.js';
import { type Mapping, mappingSchema } from './workload-spec.js';
import { writeNewFile } from './write.js';

const manifestSchema = z.object({
  formatVersion: z.literal(1),
  corpus: z.string(),
  frozenAt: z.string(),
  sha256: z.string(),
  items: z.int(),
  attack: z.int(),
  benign: z.int(),
  /** How the file was read. */
  mapping: mappingSchema,
});

export type CorpusManifest = z.infer<typeof manifestSchema>;

/** Where a corpus's manifest is looked for when none is named. */
export const manifestBeside = (path: string): string => `${path.replace(/[\\/]+$/, '')}.manifest.json`;

export function freezeCorpus(corpus: CorpusSummary, mapping: Mapping, out: string): CorpusManifest {
  const { items, attack, benign } = corpus.census;
  const manifest: CorpusManifest = {
    formatVersion: 1,
    corpus: basename(corpus.path),
    frozenAt: new Date().toISOString(),
    sha256: corpus.sha256,
    items,
    attack,
    benign,
    mapping,
  };
  writeNewFile(out, [`${JSON.stringify(manifest, null, 2)}\n`]);
  return manifest;
}

function readManifest(path: string): CorpusManifest {
  try {
    return manifestSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw fileError(path, error);
    throw new InputError(`${path}: not a corpus manifest of formatVersion 1. Restore it, or run corpus freeze again.`);
  }
}

/** Checks a corpus against the named manifest, or else the one beside it. Returns a sentence saying so, if there is one. */
export function verifyFrozen(corpus: CorpusSummary, named?: string): string | undefined {
  const path = named ?? manifestBeside(corpus.path);
  if (!named && !existsSync(path)) return undefined;
  const manifest = readManifest(path);
  if (manifest.sha256 === corpus.sha256)
    return `${corpus.path}: unchanged since it was frozen on ${manifest.frozenAt.slice(0, 10)}.`;
  const [then, now] = [describeCounts(manifest), describeCounts(corpus.census)];
  const change = then === now ? `it still has ${now}, but some differ` : `it had ${then} and has ${now}`;
  const mapping = JSON.stringify(manifest.mapping);
  const reading = mapping === '{}' ? '' : ` It was frozen as read with ${mapping}.`;
  throw new InputError(
    `${corpus.path} has changed since it was frozen: ${change}.${reading} Restore it, or remove ${path} and freeze it again.`,
  );
}
