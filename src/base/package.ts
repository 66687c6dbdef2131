import { readFileSync } from 'node:fs';

/** A file of this package, by its path from the root. The source, the build and the bundle all lie two folders down. */
export const packageFile = (path: string): URL => new URL(`../../${path}`, import.meta.url);

export const VERSION: string = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;
