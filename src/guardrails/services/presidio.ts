import * as z from 'zod';
import { stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';

// A finding's confidence is in one entity and is no probability of attack, so no score is kept.
function read(json: unknown): Reading {
  if (Array.isArray(json) && json.length === 0) return { outcome: 'allow' };
  const rail = stringAt(json, 0, 'entity_type');
  return rail === undefined ? unreadable('no list of findings') : { outcome: 'block', rail };
}

const options = {
  /** @default `en` */
  language: z.string().optional().describe('The language of the texts.'),
  /** @default All, so that any name, place or date blocks */
  entities: z.array(z.string()).min(1).optional().describe('The kinds of finding that block.'),
  /** @default The server's */
  threshold: z.number().min(0).max(1).optional().describe('The confidence that a finding needs.'),
};

/**
 * The Presidio analyzer. It calls `POST /analyze`. Any finding is a block, and the first one's kind is recorded. There
 * is no score.
 * @checked Run against 2.2.366, with pattern recognisers and the server script of commit 0aa9f8e. PyPI lacks that
 * script, so `npm run test:real` puts a route of its own before the real analyzer.
 */
export const presidio = defineApi('presidio', options, ({ language = 'en', entities, threshold }) => ({
  route: '/analyze',
  role: 'detector',
  body: (context) => ({ text: contextText(context), language, entities, score_threshold: threshold }),
  read: (reply) => readJson(reply, read),
}));
