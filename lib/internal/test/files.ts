// Finds test files.
import fs from '../../fs.ts';
import { stripsTypes } from '../modules/source.ts';
import { resolve } from '../path/posix.ts';

const EXTENSIONS = stripsTypes() ? '{js,mjs,cjs,ts,mts,cts}' : '{js,mjs,cjs}';
const USUAL_NAMES = `**/{test,test/**/*,test-*,*[._-]test}.${EXTENSIONS}`;

/** What `patterns` match under `cwd`, or else the files with the usual names. `unmatched` lists mistyped names. */
export function findTestFiles(patterns: readonly string[], cwd: string) {
  const exclude = (name: string) => /(?:^|\/)node_modules$/.test(name);
  const isFile = (path: string) => fs.statSync(resolve(cwd, path), { throwIfNoEntry: false })?.isFile();
  const unmatched: string[] = [];
  const found = (patterns.length > 0 ? patterns : [USUAL_NAMES]).flatMap((pattern) => {
    // A name such as [id].test.js is a file first, and a pattern second.
    if (!pattern.includes('*') && isFile(pattern)) return [pattern];
    const options = { cwd, exclude: pattern.includes('node_modules') ? undefined : exclude };
    const matches = fs.globSync(pattern, options) as string[];
    const isGlob = /[*?[{(]/.test(pattern);
    if (matches.length === 0 && !isGlob) unmatched.push(pattern);
    return isGlob ? matches.filter(isFile) : matches;
  });
  const byPath = new Map(found.map((name) => [resolve(cwd, name), name]));
  return { files: [...byPath.values()].sort(), unmatched };
}
