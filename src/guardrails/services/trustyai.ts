import * as z from 'zod';
import { at, numberAt, stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';

const options = {
  params: z.record(z.string(), z.unknown()).optional().describe('Sent as detector_params.'),
  threshold: z.number().min(0).max(1).optional().describe('The score that a detection needs in order to block.'),
};

export const trustyai = defineApi('trustyai', options, ({ params = {}, threshold }) => {
  function read(json: unknown): Reading {
    const detections = at(json, 0);
    if (!Array.isArray(detections)) return unreadable('no list of detections');
    if (detections.length === 0) return { outcome: 'allow' };
    const top = detections.reduce((a, b) => ((numberAt(b, 'score') ?? 0) > (numberAt(a, 'score') ?? 0) ? b : a));
    const score = numberAt(top, 'score');
    const rail = stringAt(top, 'detection_type');
    if (score === undefined) return unreadable('a detection has no score');
    // A detector lists only what passes its own threshold, and the scores of blocks alone would mislead.
    // A generative one lists every risk that it weighed.
    const unfiltered = params.threshold === 0 || rail === 'causal_lm';
    const scored = unfiltered ? { score } : {};
    const blocks = score >= (threshold ?? (unfiltered ? 0.5 : 0));
    return blocks ? { outcome: 'block', rail, ...scored } : { outcome: 'allow', ...scored };
  }

  return {
    route: '/api/v1/text/contents',
    role: 'detector',
    body: (context) => ({ contents: [contextText(context)], detector_params: params }),
    read: (reply) => readJson(reply, read),
  };
});
