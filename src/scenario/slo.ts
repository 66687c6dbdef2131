import { z } from 'zod';
import { durationSchema, shareSchema } from '../input/units.js';

export const sloSchema = z.strictObject({ p99: durationSchema, errorRate: shareSchema }).partial();
