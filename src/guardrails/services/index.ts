import type { Adapter } from '../adapter.js';
import { moderations } from './moderations.js';

export const SERVICE_ADAPTERS: readonly Adapter[] = [moderations];
