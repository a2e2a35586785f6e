import type { Minimatch, MinimatchOptions } from 'minimatch';
import { lazy } from '../lazy.ts';

const minimatch = lazy(() => import('minimatch'));

/** Node's dialect: no negation or comments, and a backslash separates names instead of escaping. */
export function compileGlob(pattern: string, options?: MinimatchOptions): Minimatch {
  return new (minimatch().Minimatch)(pattern, {
    nocomment: true,
    nonegate: true,
    windowsPathsNoEscape: true,
    optimizationLevel: 2,
    platform: 'linux',
    ...options,
  });
}

// Programs test many paths against a few patterns, and compiling one costs as much as ten tests.
const MOST_KEPT = 256;
const kept = { linux: new Map<string, Minimatch>(), win32: new Map<string, Minimatch>() };

export function matchesGlob(path: string, pattern: string, platform: keyof typeof kept): boolean {
  const globs = kept[platform];
  if (globs.size > MOST_KEPT) globs.clear();
  return globs.getOrInsertComputed(pattern, () => compileGlob(pattern, { platform })).match(path);
}
