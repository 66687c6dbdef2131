import type { Adapter } from '../adapter.js';
import { http } from './http/adapter.js';
import { moderations } from './moderations.js';

export const SERVICE_ADAPTERS: readonly Adapter[] = [moderations, http];
