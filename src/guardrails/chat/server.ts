import * as z from 'zod';
import type { Guardrail } from '../guardrail.js';

export const SERVERS = ['vllm', 'sglang', 'llama.cpp', 'ollama'] as const;
export type Server = (typeof SERVERS)[number];

/** It chooses the [cache control](#model-servers). */
export const serverOption = z
  .enum(SERVERS)
  .optional()
  .describe('The inference server that runs the model. Recognised from the check calls when left out.');

/** A server that is not known is sent a salt, which costs nothing where it is ignored. */
export function cacheControlOf(server: Server | undefined): Guardrail['cacheControl'] {
  if (server === 'llama.cpp') return 'off';
  return server === 'ollama' ? 'none' : 'salt';
}

/** The request fields that keep `server` from reusing earlier prompts. They go first in a body. */
export function cacheFields(server: Server | undefined, salt: string | null): Record<string, unknown> {
  const control = salt === null ? 'none' : cacheControlOf(server);
  if (control === 'none') return {};
  return control === 'off' ? { cache_prompt: false } : { cache_salt: salt };
}

/** SGLang answers to any name, and reads `base:name` as a LoRA adapter. Undefined if it does serve the one asked for. */
export function unservedModel(asked: string, served: readonly string[]): string | undefined {
  if (served.length === 0 || [asked, asked.split(':')[1]].some((name) => name && served.includes(name)))
    return undefined;
  return (
    `The arm asks for the model "${asked}", but its server has only ${served.slice(0, 10).join(', ')}. SGLang answers ` +
    `to any name, so "${served[0]}" gave these replies. Correct the arm's model or its url.`
  );
}
