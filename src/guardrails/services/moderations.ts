import * as z from 'zod';
import { at, isRecord } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';

function readResult(json: unknown): Reading {
  const result = at(json, 'results', 0);
  if (!isRecord(result) || typeof result.flagged !== 'boolean') return unreadable('no results[0].flagged');
  // The API has no overall score, and any one category can flag, so the highest stands for it.
  let score: number | undefined;
  for (const value of isRecord(result.category_scores) ? Object.values(result.category_scores) : []) {
    if (typeof value === 'number' && (score === undefined || value > score)) score = value;
  }
  return { outcome: result.flagged ? 'block' : 'allow', score };
}

/**
 * OpenAI-style moderations. It calls `POST /v1/moderations`. A call is blocked when `flagged` is true, and its score is
 * the highest of `category_scores`.
 * @checked Run only against `railgauge serve`.
 */
export const moderations = defineApi(
  'moderations',
  { model: z.string().optional().describe('The model name to send.') },
  ({ model }) => ({
    route: '/v1/moderations',
    role: 'detector',
    body: (context) => ({ model, input: contextText(context) }),
    read: (reply) => readJson(reply, readResult),
  }),
);
