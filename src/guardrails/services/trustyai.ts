import * as z from 'zod';
import { at, numberAt, stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';

const options = {
  /** The built-in detector finds nothing without them, such as `{regex: [email]}`. */
  params: z.record(z.string(), z.unknown()).optional().describe('Sent as detector_params.'),
  /** @default `0.5` where the detector lists everything */
  threshold: z.number().min(0).max(1).optional().describe('The score that a detection needs in order to block.'),
};

/**
 * A TrustyAI detector. It calls `POST /api/v1/text/contents`.
 *
 * A detector lists only what passes its own threshold. So by default any detection blocks, there is no score, and a
 * `threshold` below the detector's own changes nothing. For a sequence classifier, `params: {threshold: 0}` lists
 * everything, and scores are then recorded. Generative detectors always list everything, and are read that way.
 * @checked Run against commit 747a4d3, with the built-in detector and a sequence classifier. Generative detectors were
 * read against its source. PyPI lacks these detectors, so `npm run test:real` does not cover them.
 */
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
