// The frames of a stack trace, shortened and coloured.
import { lazy } from '../../lazy.ts';
import type { Paint } from './style.ts';

const processModule = lazy(() => import('../../process/process.ts'));
const fileUrls = lazy(() => import('../../url/file-url.ts'));

export const FRAME_START = '\n    at';

/** Replaces the middle of the first run of four or more frames that the cause's stack has too. */
export function foldShared(frames: string[], causeFrames: string[], paint: Paint): void {
  for (let start = 0; start < frames.length; start++) {
    const theirs = causeFrames.indexOf(frames[start]);
    let run = 0;
    while (theirs >= 0 && start + run < frames.length && frames[start + run] === causeFrames[theirs + run])
      run++;
    if (run < 4) continue;
    frames.splice(
      start + 1,
      run - 2,
      paint(`    ... ${run - 2} lines matching cause stack trace ...`, 'undefined'),
    );
    return;
  }
}

const LONGEST_CYCLE = 64;
const MOST_FRAMES_UNFOLDED = 10;

/** Whether foldRecursion might shorten the frames of `trace`. */
export function isLong(trace: string): boolean {
  let at = 0;
  for (let frames = 0; frames < MOST_FRAMES_UNFOLDED && at >= 0; frames++) at = trace.indexOf('\n', at + 1);
  return at >= 0;
}

/** Replaces the repeats that recursion leaves in a long stack. */
export function foldRecursion(frames: string[], paint: Paint): string[] {
  if (frames.length <= MOST_FRAMES_UNFOLDED) return frames;
  const kept: string[] = [];
  for (let start = 0; start < frames.length; ) {
    let cycle = 1;
    let repeated = 0;
    for (let period = 1; period <= LONGEST_CYCLE && start + 2 * period <= frames.length; period++) {
      let run = 0;
      while (frames[start + run] === frames[start + period + run]) run++;
      run -= run % period;
      if (run >= 4 && run + period > repeated + cycle) [cycle, repeated] = [period, run];
    }
    kept.push(...frames.slice(start, start + cycle));
    start += cycle + repeated;
    if (repeated === 0) continue;
    const what = repeated > cycle ? `${cycle} lines ${repeated / cycle} times...` : 'lines ...';
    kept.push(paint(`    ... collapsed ${repeated} duplicate lines matching above ${what}`, 'undefined'));
  }
  return kept;
}

function workingDirectory(): string | undefined {
  try {
    return processModule().process.cwd();
  } catch {
    return undefined; // It has been deleted.
  }
}

/** Greys the directory `prefix` in a frame, with the parentheses around the location. */
function greyPrefix(frame: string, prefix: string, paint: Paint): string {
  const found = frame.indexOf(prefix);
  if (found < 0) return frame;
  let start = frame.endsWith('file://', found) ? found - 'file://'.length : found;
  const enclosed = frame[start - 1] === '(';
  if (enclosed) start--;
  const rest = found + prefix.length + 1;
  const head = frame.slice(0, start) + paint(frame.slice(start, rest), 'undefined');
  return (
    head +
    (enclosed && frame.endsWith(')') ? frame.slice(rest, -1) + paint(')', 'undefined') : frame.slice(rest))
  );
}

/** Greys built-in frames and the working directory, and underlines the names of packages. */
export function paintFrames(frames: string[], paint: Paint): string[] {
  const cwd = workingDirectory();
  return frames.map((frame) => {
    if (/^ {4}at (?:[^/\\(]+ \()?node:.+:\d+:\d+\)?$/.test(frame)) return paint(frame, 'undefined');
    const marked = frame.replace(/(?<=[/\\]node_modules[/\\])(?:@[^/\\]+[/\\])?[^/\\]+/g, (name) =>
      paint(name, 'module'),
    );
    if (cwd === undefined) return marked;
    if (marked.includes(cwd) || !marked.includes('file://')) return greyPrefix(marked, cwd, paint);
    return greyPrefix(marked, fileUrls().pathToFileHref(cwd), paint);
  });
}
