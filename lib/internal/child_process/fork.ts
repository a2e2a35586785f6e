import { flag } from '../bootstrap/flags.ts';
import { checkNoNullByte, checkObject, checkStringArray } from '../check.ts';
import { process } from '../process/process.ts';
import { type ChildProcess, spawn } from './child.ts';
import { ERR_CHILD_PROCESS_IPC_REQUIRED } from './errors.ts';
import { argsAndOptions, ownOptions, toPath } from './launch.ts';
import { expandStdio } from './wiring.ts';

/** Our own flags, less any code given on the command line: the child would run it, and fork again. */
function inheritedFlags(): string[] {
  const flags = process.execArgv;
  const code = flag('--eval') ?? flag('--print');
  if (code === undefined) return flags;
  const givesCode = (word: string) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(word);
  return flags.filter((word, index) => !givesCode(word) && !(word === code && givesCode(flags[index - 1])));
}

export function fork(modulePath: unknown, maybeArgs?: unknown, maybeOptions?: unknown): ChildProcess {
  const script = toPath(modulePath, 'modulePath');
  const [args, given] = argsAndOptions(maybeArgs, maybeOptions);
  if (given !== undefined && given !== null) checkObject(given, 'options');
  const options = ownOptions(given, { shell: false });

  const program = options.execPath || process.execPath;
  checkNoNullByte(program, 'options.execPath');
  const flags = options.execArgv || inheritedFlags();
  checkStringArray(flags, 'options.execArgv');
  for (const [index, word] of flags.entries()) checkNoNullByte(word, `options.execArgv[${index}]`);

  const { stdio } = options;
  if (!Array.isArray(stdio)) {
    options.stdio = [
      ...expandStdio(typeof stdio === 'string' ? stdio : options.silent ? 'pipe' : 'inherit'),
      'ipc',
    ];
  } else if (!stdio.includes('ipc')) {
    throw ERR_CHILD_PROCESS_IPC_REQUIRED();
  }
  return spawn(program, [...flags, script, ...args], options);
}
