// What input throws, at once or later, is printed and does not end the process.
import { AsyncLocalStorage } from '../async/local-storage.ts';
import { process } from '../process/process.ts';

/** Says whether it has dealt with the error. */
type Catcher = (error: unknown) => boolean;

const INPUT_FRAME = /^ {4}at (?:async )?REPL\d+:/;
const OWN_FRAME = /^ {4}at .*node:internal\/(?:repl|vm)\//;

const catchers = new AsyncLocalStorage<Catcher>();
let catchAll: Catcher | undefined;
let isInstalled = false;

function install(): void {
  isInstalled = true;
  const offerToProgram = Reflect.get(process, '_fatalException');
  Reflect.set(process, '_fatalException', (error: unknown, fromPromise: boolean) => {
    // At the runtime's own prompt, the handlers that input has added come first.
    if (catchAll) return offerToProgram(error, fromPromise) || catchAll(error);
    return catchers.getStore()?.(error) || offerToProgram(error, fromPromise);
  });
}

/** Runs `body`, and sends `catcher` whatever the work that it starts leaves uncaught. */
export function runCatching(catcher: Catcher, body: () => void): void {
  if (!isInstalled) install();
  catchers.run(catcher, body);
}

export function catchEverything(catcher: Catcher): void {
  if (!isInstalled) install();
  catchAll = catcher;
}

/** Takes the REPL's own frames off the stack, and gives the source excerpt that a syntax error has above it. */
function trimStack(error: Error): string {
  if (typeof error.stack !== 'string') return '';
  const [heading = '', excerpt = ''] = /^REPL\d+:\d+\n(.*\n.*\n\n)/.exec(error.stack) ?? [];
  const lines = error.stack.slice(heading.length).split('\n');
  const own = lines.findIndex((line) => OWN_FRAME.test(line));
  if (own >= 0) lines.length = own;
  while (INPUT_FRAME.test(lines.at(-1) ?? '')) lines.pop();
  Reflect.set(error, 'stack', lines.join('\n'));
  return excerpt;
}

export function describeUncaught(error: unknown, write: (value: unknown) => string): string {
  try {
    if (!Error.isError(error)) return `Uncaught ${write(error)}`;
    const excerpt = trimStack(error);
    // An error without frames is shown in brackets.
    return `${excerpt}Uncaught ${String(write(error)).replace(/^\[(.*)\]$/s, '$1')}`;
  } catch {
    return 'Uncaught exception that cannot be shown';
  }
}
