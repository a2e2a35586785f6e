import type { Minimatch } from 'minimatch';
import { checkBoolean, checkInteger, checkObject, checkString, checkStringArray } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { basename, dirname, isAbsolute, join, relative, resolve } from '../path/posix.ts';
import { noOptions, pathText, toPath } from './arguments.ts';
import { Dirent, direntsIn, typeOfMode } from './dirent.ts';
import { compileGlob } from './glob-pattern.ts';
import { attempt, request, run, type Steps } from './plan.ts';
import { takeStats } from './stats.ts';

/** A literal name, a matcher for one name, or a symbol for `**`. */
type Segment = Minimatch['set'][number][number];
/** `deep` says that a `**` led to the entry. */
type Exclusion = (place: Place, deep: boolean) => unknown;
type Match = string | Dirent<string>;

/** What is left of a pattern. Null means that it has matched. */
interface Rest {
  segment: Segment;
  next: Rest | null;
}

/** A path that has been reached, with everything that may still match from there. */
interface Place {
  path: string;
  entry: Dirent<string>;
  rests: Set<Rest | null>;
}

/** What join() gives for a path that is already normal, at a fraction of the cost. */
function below(directory: string, name: string): string {
  if (name === '..') return join(directory, name);
  if (directory === '.') return name;
  return directory === '/' ? `/${name}` : `${directory}/${name}`;
}

function toRest(segments: Segment[]): Rest | null {
  return segments.reduceRight<Rest | null>((next, segment) => ({ segment, next }), null);
}

/** Walks once for all patterns together, and lists only the directories that a wildcard asks about. */
class Search {
  readonly #cwd: string;
  readonly #withFileTypes: boolean;
  readonly #followSymlinks: boolean;
  readonly #maxDepth: number;
  readonly #excluded: Exclusion;
  readonly #starts: Segment[][];
  readonly #places: Place[] = [];
  readonly #reported = new Set<string>();

  constructor(pattern: unknown, options: unknown = noOptions) {
    checkObject(options, 'options');
    const {
      cwd,
      exclude,
      withFileTypes,
      followSymlinks = false,
      maxDepth,
    } = options as Record<string, unknown>;
    checkBoolean(followSymlinks, 'options.followSymlinks');
    const depth = maxDepth ?? Infinity;
    if (depth !== Infinity) checkInteger(depth, 'options.maxDepth', 0);
    this.#maxDepth = depth as number;
    this.#cwd = cwd === undefined || cwd === null ? '.' : pathText(toPath(cwd, 'options.cwd'));
    this.#withFileTypes = Boolean(withFileTypes);
    this.#followSymlinks = followSymlinks;
    this.#excluded = this.#toExclusion(exclude);
    if (typeof pattern === 'object') checkStringArray(pattern, 'patterns');
    else checkString(pattern, 'patterns');
    this.#starts = [pattern].flat().flatMap((text) => compileGlob(text).set);
  }

  #toExclusion(exclude: unknown): Exclusion {
    if (exclude === undefined || exclude === null) return () => false;
    if (typeof exclude === 'function') {
      // Under `**`, Node shows the function both names and paths, and programs test for either.
      if (this.#withFileTypes) return ({ entry }) => exclude(entry);
      return ({ path, entry: { name } }, deep) => (deep && path !== name && exclude(name)) || exclude(path);
    }
    if (!Array.isArray(exclude))
      throw ERR_INVALID_ARG_TYPE('options.exclude', ['string[]', 'function'], exclude);
    checkStringArray(exclude, 'options.exclude');
    const matchers = exclude.map((text) => ({
      absolute: isAbsolute(text),
      glob: compileGlob(text.replace(/^\.\//, '')),
    }));
    return ({ path, entry, rests }, deep) => {
      const underGlobstar = deep || rests.values().some((rest) => typeof rest?.segment === 'symbol');
      const full = resolve(this.#cwd, path);
      const near = isAbsolute(path) ? relative(this.#cwd, full) : path;
      return matchers.some(({ absolute, glob }) => {
        const slash = entry.isDirectory() && (underGlobstar || glob.pattern.endsWith('/')) ? '/' : '';
        return glob.match((absolute ? full : near) + slash);
      });
    };
  }

  #locate(path: string): string {
    return isAbsolute(path) ? path : join(this.#cwd, path);
  }

  /** How a path stands to the greatest depth. A directory above `cwd` may be too far, yet lead back. */
  #range(path: string): 'within' | 'above' | 'beyond' {
    if (this.#maxDepth === Infinity) return 'within';
    const near = isAbsolute(path) ? relative(this.#cwd, path) : path;
    const depth = near === '' || near === '.' ? 0 : near.split('/').length;
    if (depth <= this.#maxDepth) return 'within';
    return basename(near) === '..' ? 'above' : 'beyond';
  }

  *#entryAt(path: string): Steps<Dirent<string> | undefined> {
    const location = this.#locate(path);
    const stats = yield* attempt(request(path === '.' ? 'stat' : 'lstat', [location], takeStats));
    return stats && new Dirent(basename(location), typeOfMode(stats.mode), dirname(location));
  }

  *#leadsToDirectory(path: string, entry: Dirent<string>): Steps<boolean> {
    if (!entry.isSymbolicLink()) return entry.isDirectory();
    return (yield* attempt(request('stat', [this.#locate(path)], takeStats)))?.isDirectory() ?? false;
  }

  /** Whether a wildcard may go through an entry. A link that leads back to a directory above it is a dead end. */
  *#mayEnter(path: string, entry: Dirent<string>): Steps<boolean> {
    if (!this.#followSymlinks || !entry.isSymbolicLink()) return entry.isDirectory();
    const location = resolve(this.#locate(path));
    const target = yield* attempt(request('stat', [location], takeStats));
    if (!target?.isDirectory()) return false;
    for (let above = location; above !== '/'; ) {
      above = dirname(above);
      const stats = yield* attempt(request('stat', [above], takeStats));
      if (stats?.ino === target.ino && stats.dev === target.dev) return false;
    }
    return true;
  }

  *#begin(): Steps<void> {
    for (const [path, absolute] of [
      ['/', true],
      ['.', false],
    ] as const) {
      const starts = this.#starts.filter((segments) => (segments[0] === '') === absolute);
      const entry = starts.length > 0 && (yield* this.#entryAt(path));
      const rests = new Set(starts.map((segments) => toRest(segments.slice(absolute ? 1 : 0))));
      if (entry) this.#places.push({ path, entry, rests });
    }
    this.#starts.length = 0;
  }

  *#visit({ path, entry, rests }: Place): Steps<boolean> {
    const reached = new Map<string, Place>();
    const reach = (child: Dirent<string>, name: string, rest: Rest | null) => {
      if (!reached.has(name)) reached.set(name, { path: below(path, name), entry: child, rests: new Set() });
      reached.get(name)!.rests.add(rest);
    };
    let children: Dirent<string>[] | undefined;
    let deep = false;

    // The loop also sees what it adds to the set.
    for (const rest of rests) {
      if (rest === null) continue;
      const { segment, next } = rest;
      if (segment === '' || segment === '.') {
        if (next || (yield* this.#leadsToDirectory(path, entry))) rests.add(next);
      } else if (typeof segment === 'string') {
        const child = yield* this.#entryAt(join(path, segment));
        if (child) reach(child, segment, next);
      } else {
        const location = this.#locate(path);
        children ??=
          (yield* attempt(request('list', [location], (listing) => direntsIn(listing, location)))) ?? [];
        const isGlobstar = typeof segment === 'symbol';
        deep ||= isGlobstar;
        if (isGlobstar) rests.add(next);
        for (const child of children) {
          if (isGlobstar ? child.name.startsWith('.') : !segment.test(child.name)) continue;
          if (next === null) reach(child, child.name, null);
          if (!isGlobstar && next === null) continue;
          const enters = child.isSymbolicLink()
            ? yield* this.#mayEnter(join(path, child.name), child)
            : child.isDirectory();
          if (enters) reach(child, child.name, isGlobstar ? rest : next);
        }
      }
    }
    for (const place of [...reached.values()].reverse()) {
      if (!this.#excluded(place, deep)) this.#places.push(place);
    }
    return rests.has(null);
  }

  /** Up to `limit` more matches. None means the end. */
  *more(limit: number): Steps<Match[]> {
    if (this.#starts.length > 0) yield* this.#begin();
    const matches: Match[] = [];
    while (matches.length < limit && this.#places.length > 0) {
      const place = this.#places.pop()!;
      const range = this.#range(place.path);
      if (range === 'beyond') continue;
      const isLeaf = place.rests.size === 1 && place.rests.has(null);
      if (!(isLeaf || (yield* this.#visit(place))) || range === 'above' || this.#reported.has(place.path))
        continue;
      this.#reported.add(place.path);
      matches.push(this.#withFileTypes ? place.entry : place.path);
    }
    return matches;
  }
}

export function glob(pattern: unknown, options?: unknown): Steps<Match[]> {
  return new Search(pattern, options).more(Infinity);
}

export async function* globAsIterator(pattern: unknown, options?: unknown): AsyncGenerator<Match> {
  const search = new Search(pattern, options);
  for (let found = await run(search.more(1)); found.length > 0; found = await run(search.more(32)))
    yield* found;
}
