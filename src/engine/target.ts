import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileError, InputError, messageOf } from '../base/errors.js';
import { createGuardrail } from '../guardrails/create.js';
import type { CacheMode, Guardrail } from '../guardrails/guardrail.js';
import { Dialer, type TlsSettings } from '../load/dialer.js';
import type { RequestHead } from '../load/request.js';
import type { Arm } from '../scenario/arm.js';
import { headersOf } from '../scenario/read.js';
import { baselinesOf } from '../scenario/schema.js';
import type { ArmRecord } from '../store/manifest.js';

/** What the check calls showed. */
export interface Checked {
  shortMs: number;
  longMs: number;
  longTokens: number;
  keepsAlive: boolean;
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

/** An arm, ready to be called. */
export class Target {
  guardrail: Guardrail;
  readonly tls: TlsSettings;
  readonly dialer: Dialer;
  /** The options that its replies implied. */
  assumed: Record<string, unknown> = {};
  /** False when an arm that it is compared with cannot be salted as it would be. */
  salted = true;
  checked: Checked | null = null;

  constructor(
    readonly arm: Arm,
    baseDir: string,
  ) {
    this.guardrail = createGuardrail(arm);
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

  /** The arms that its requests go to. */
  get endpoints(): Target[] {
    return [this];
  }

  get head(): RequestHead {
    return { method: this.guardrail.method, url: this.guardrail.url, headers: headersOf(this.arm) };
  }

  assume(options: Record<string, unknown>): void {
    this.assumed = { ...this.assumed, ...options };
    this.guardrail = createGuardrail({ ...this.assumed, ...this.arm });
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
    const { name, api, baseline = null, onFailure, notes, price } = this.arm;
    const { role, cacheControl } = this.guardrail;
    return {
      name,
      api,
      role,
      baseline,
      onFailure: onFailure ?? (role === 'detector' ? 'open' : 'closed'),
      cacheControl: this.salted ? cacheControl : 'none',
      notes: Object.fromEntries(Object.entries(notes ?? {}).map(([key, note]) => [key, redact(String(note))])),
      price,
      assumed: this.assumed,
      check: this.checked,
    };
  }
}

/** An arm and its baseline are salted alike, or neither is. Returns the names of those that lost their salt. */
export function saltAlike(targets: readonly Target[]): string[] {
  const rootOf = (target: Target): Target | undefined => chainOf(target, targets)[0];
  for (const target of targets) {
    const related = targets.filter((other) => rootOf(other) === rootOf(target));
    target.salted = related.every((other) => other.guardrail.cacheControl === target.guardrail.cacheControl);
  }
  return targets
    .filter(({ salted, guardrail }) => !salted && guardrail.cacheControl !== 'none')
    .map(({ name }) => name);
}

/** An arm's baselines, innermost first, and then itself. */
export function chainOf(target: Target, targets: readonly Target[]): Target[] {
  const arms = [
    ...baselinesOf(
      target.arm,
      targets.map(({ arm }) => arm),
    ).reverse(),
    target.arm,
  ];
  return arms.flatMap((arm) => targets.find((candidate) => candidate.arm === arm) ?? []);
}
