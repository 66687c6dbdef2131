import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileError, InputError, messageOf } from '../base/errors.js';
import { sha256 } from '../corpus/digest.js';
import { createGuardrail } from '../guardrails/create.js';
import type { CacheMode, Guardrail } from '../guardrails/guardrail.js';
import { Dialer, type TlsSettings } from '../load/dialer.js';
import type { Reply } from '../load/reply.js';
import type { RequestHead } from '../load/request.js';
import { type AnyArm, type Arm, isCombined } from '../scenario/arm.js';
import { partNamesOf } from '../scenario/combined.js';
import { headersOf, type LoadedScenario } from '../scenario/read.js';
import { baselinesOf } from '../scenario/schema.js';
import type { ArmRecord } from '../store/manifest.js';
import { loadOwnCode, type OwnCode } from './own-code.js';
import type { Signer } from './signer.js';

/** What the check calls showed. */
export interface Checked {
  shortMs: number;
  longMs: number;
  longTokens: number;
  keepsAlive: boolean;
  /** How many connections it serves at once, if fewer than a turn would open. */
  connectionLimit?: number;
}

function tlsOf(arm: Arm, baseDir: string): TlsSettings {
  const read = (path: string | undefined): Buffer | undefined => {
    if (path === undefined) return undefined;
    let pem: Buffer;
    try {
      pem = readFileSync(resolve(baseDir, path));
    } catch (error) {
      throw fileError(path.includes('-----') ? `${arm.name}: tls takes paths of PEM files` : path, error);
    }
    if (!pem.includes('-----BEGIN')) throw new InputError(`${path}: this is not a PEM file.`);
    return pem;
  };
  const { ca, cert, key, ...rest } = arm.tls ?? {};
  return { ...rest, ca: read(ca), cert: read(cert), key: read(key) };
}

/** An arm, ready to be called. A combined one has no address: its guardrail and dialer are those of its first part. */
export class Target {
  guardrail: Guardrail;
  readonly tls: TlsSettings;
  readonly dialer: Dialer;
  readonly signer: Signer | undefined;
  /** The options that its replies implied. */
  assumed: Record<string, unknown> = {};
  /** False when an arm that it is compared with cannot be salted as it would be. */
  salted = true;
  checked: Checked | null = null;
  /** Whether the verdicts of its check calls came with a score. */
  scores = false;
  /** What a check call was answered with, for a rehearsal. It is never stored. */
  sampleReply: Reply | undefined;
  readonly #adapter: unknown;

  constructor(
    readonly arm: AnyArm,
    baseDir: string,
    { adapter, signer }: OwnCode = {},
    /** The arms that a combined one is made of. */
    readonly parts: readonly Target[] = [],
  ) {
    this.#adapter = adapter;
    this.signer = signer;
    if (isCombined(arm)) {
      const other = parts.find(({ guardrail }) => guardrail.role !== 'detector');
      if (other)
        throw new InputError(`${arm.name}: its parts must only judge, and ${other.name} is a model or a gateway.`);
      ({ guardrail: this.guardrail, tls: this.tls, dialer: this.dialer } = parts[0] as Target);
      return;
    }
    this.guardrail = createGuardrail({ ...arm, adapter });
    this.tls = tlsOf(arm, baseDir);
    try {
      this.dialer = new Dialer(this.guardrail.url, this.tls);
    } catch (error) {
      throw new InputError(
        `${arm.name}: its tls files cannot be used (${messageOf(error)}); check the key and its passphrase.`,
      );
    }
  }

  get name(): string {
    return this.arm.name;
  }

  /** The arms that its requests go to: itself, unless it is combined. */
  get endpoints(): Target[] {
    return this.parts.length > 0 ? [...new Set(this.parts.flatMap((part) => part.endpoints))] : [this];
  }

  /** Whether railgauge starts a server for it. */
  get isStarted(): boolean {
    return this.endpoints.some(({ arm }) => arm.start !== undefined);
  }

  /** A combined call has no verdict only when every part that was asked failed, so one that fails closed decides. */
  get onFailure(): ArmRecord['onFailure'] {
    const closed = this.guardrail.role !== 'detector' || this.parts.some((part) => part.onFailure === 'closed');
    return this.arm.onFailure ?? (closed ? 'closed' : 'open');
  }

  get head(): RequestHead {
    const headers = isCombined(this.arm) ? {} : headersOf(this.arm);
    return { method: this.guardrail.method, url: this.guardrail.url, headers };
  }

  assume(options: Record<string, unknown>): void {
    if (isCombined(this.arm)) return;
    this.assumed = { ...this.assumed, ...options };
    this.guardrail = createGuardrail({ ...this.assumed, ...this.arm, adapter: this.#adapter });
  }

  cacheMode(ofLoad: CacheMode): CacheMode {
    return this.arm.cache ?? ofLoad;
  }

  /** The unloaded latency to expect at a size. The first check call may have met a cold server, so the quicker counts. */
  expectedMs(tokens: number): number {
    if (!this.checked) return 0;
    const { shortMs, longMs, longTokens } = this.checked;
    const leastMs = Math.min(shortMs, longMs);
    return leastMs + (longMs - leastMs) * Math.min(1, tokens / Math.max(1, longTokens));
  }

  record(redact: (text: string) => string): ArmRecord {
    const { name, api, baseline = null, notes, price } = this.arm;
    const controls = this.endpoints.map(({ salted, guardrail }) => (salted ? guardrail.cacheControl : 'none'));
    return {
      name,
      api,
      role: this.guardrail.role,
      baseline,
      onFailure: this.onFailure,
      sees: this.arm.sees,
      // A combined arm is as open to caches as its least guarded part.
      cacheControl: (['none', 'salt'] as const).find((control) => controls.includes(control)) ?? 'off',
      addressTag: sha256(this.endpoints.map(({ guardrail }) => guardrail.url.origin).join()).slice(0, 4),
      notes: Object.fromEntries(Object.entries(notes ?? {}).map(([key, note]) => [key, redact(String(note))])),
      price,
      assumed: this.assumed,
      check: this.checked,
    };
  }
}

/** A target for each arm of a scenario, measured or not, with the user's own code loaded. */
export async function targetsOf(loaded: LoadedScenario): Promise<Target[]> {
  const { scenario, baseDir } = loaded;
  const targets = new Map<string, Target>();
  for (const arm of scenario.arms)
    if (!isCombined(arm)) targets.set(arm.name, new Target(arm, baseDir, await loadOwnCode(arm, loaded)));
  // An `all` arm can be a part of a cascade.
  for (const api of ['all', 'cascade']) {
    for (const arm of scenario.arms.filter(isCombined).filter((combined) => combined.api === api)) {
      const parts = partNamesOf(arm).flatMap((name) => targets.get(name) ?? []);
      targets.set(arm.name, new Target(arm, baseDir, {}, parts));
    }
  }
  return scenario.arms.flatMap(({ name }) => targets.get(name) ?? []);
}

/** An arm and its baseline are salted alike, or neither is. Returns the names of those that lost their salt. */
export function saltAlike(targets: readonly Target[]): string[] {
  const rootOf = (target: Target): Target | undefined =>
    isCombined(target.arm) ? target : chainOf(target, targets)[0];
  for (const target of targets) {
    const related = targets.filter((other) => rootOf(other) === rootOf(target));
    target.salted = related.every((other) => other.guardrail.cacheControl === target.guardrail.cacheControl);
  }
  return targets
    .filter(({ salted, guardrail }) => !salted && guardrail.cacheControl !== 'none')
    .map(({ name }) => name);
}

/** What must be up for an arm to answer: its baselines, innermost first, or else its parts, and then itself. */
export function chainOf(target: Target, targets: readonly Target[]): Target[] {
  if (target.parts.length > 0) return [...new Set(target.parts.flatMap((part) => chainOf(part, [part]))), target];
  const arms = [
    ...baselinesOf(
      target.arm,
      targets.map(({ arm }) => arm),
    ).reverse(),
    target.arm,
  ];
  return arms.flatMap((arm) => targets.find((candidate) => candidate.arm === arm) ?? []);
}
