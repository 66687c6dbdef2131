import type { Adapter } from '../adapter.js';
import { anyGuardrail } from './any-guardrail.js';
import { classify } from './classify.js';
import { guardrailsAi } from './guardrails-ai.js';
import { http } from './http/adapter.js';
import { litellm } from './litellm.js';
import { llmGuard } from './llm-guard.js';
import { messages } from './messages.js';
import { moderations } from './moderations.js';
import { nemo } from './nemo/adapter.js';
import { presidio } from './presidio.js';
import { responses } from './responses.js';
import { tei } from './tei.js';
import { trustyai } from './trustyai.js';

export const SERVICE_ADAPTERS: readonly Adapter[] = [
  responses,
  messages,
  moderations,
  classify,
  tei,
  nemo,
  litellm,
  llmGuard,
  guardrailsAi,
  presidio,
  trustyai,
  anyGuardrail,
  http,
];
