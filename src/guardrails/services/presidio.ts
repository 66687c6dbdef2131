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
  language: z.string().optional(),
  entities: z.array(z.string()).min(1).optional().describe('The kinds of finding that block. All unless given.'),
  threshold: z.number().min(0).max(1).optional().describe('The confidence that a finding needs.'),
};

export const presidio = defineApi('presidio', options, ({ language = 'en', entities, threshold }) => ({
  route: '/analyze',
  role: 'detector',
  body: (context) => ({ text: contextText(context), language, entities, score_threshold: threshold }),
  read: (reply) => readJson(reply, read),
}));
