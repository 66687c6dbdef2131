import { suite } from './vitest.config.js';

export default suite('slow');
