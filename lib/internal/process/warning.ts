import { flag, flagValues } from '../bootstrap/flags.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { process } from './process.ts';
import { nextTick } from './tick.ts';

const fs = lazy(() => import('../../fs.ts'));
const logger = lazy(() => import('../console/global.ts'));

type Warning = Error & { code?: string; detail?: string };
// biome-ignore lint/complexity/noBannedTypes: any function can be where the stack starts
type StackTop = Function;
interface WarningOptions {
  type?: string;
  code?: string;
  detail?: string;
  ctor?: StackTop;
}

function toOptions(type: unknown, code: unknown, ctor: unknown): WarningOptions {
  if (typeof type === 'function') return { ctor: type };
  if (typeof type === 'object' && type !== null && !Array.isArray(type)) {
    const given: WarningOptions = type;
    return { type: given.type || undefined, code: given.code, detail: given.detail, ctor: given.ctor };
  }
  return (typeof code === 'function' ? { type, ctor: code } : { type, code, ctor }) as WarningOptions;
}

export function emitWarning(
  warning: string | Error,
  type?: string | WarningOptions | StackTop,
  code?: string | StackTop,
  ctor?: StackTop,
): void {
  const options = toOptions(type, code, ctor);
  if (options.type !== undefined) checkString(options.type, 'type');
  if (options.code !== undefined) checkString(options.code, 'code');

  const error: Warning = typeof warning === 'string' ? new Error(warning) : warning;
  if (!(error instanceof Error)) throw ERR_INVALID_ARG_TYPE('warning', ['Error', 'string'], warning);
  if (typeof warning === 'string') {
    error.name = options.type || 'Warning';
    if (options.code !== undefined) error.code = options.code;
    if (typeof options.detail === 'string') error.detail = options.detail;
    Error.captureStackTrace(error, options.ctor ?? emitWarning);
  }

  const isDeprecation = error.name === 'DeprecationWarning';
  if (isDeprecation && process.noDeprecation) return;
  const throws = isDeprecation && process.throwDeprecation;
  nextTick(() => {
    if (throws) throw error;
    process.emit('warning', error);
  });
}

let hasHinted = false;

/** The default 'warning' listener. */
export function printWarning(warning: Warning): void {
  if (!(warning instanceof Error)) return;
  if (flagValues('--disable-warning').some((name) => name === warning.code || name === warning.name)) return;
  const isDeprecation = warning.name === 'DeprecationWarning';
  if (isDeprecation && process.noDeprecation) return;

  const traces = process.traceProcessWarnings || (isDeprecation && process.traceDeprecation);
  const summary =
    typeof warning.toString === 'function' ? `${warning}` : Error.prototype.toString.call(warning);
  let text = `(node:${process.pid}) ${warning.code ? `[${warning.code}] ` : ''}${(traces && warning.stack) || summary}`;
  if (typeof warning.detail === 'string') text += `\n${warning.detail}`;
  if (!traces && !hasHinted) {
    hasHinted = true;
    const option = isDeprecation ? '--trace-deprecation' : '--trace-warnings';
    text += `\n(Use \`eddy ${option} ...\` to show where the warning was created)`;
  }

  const file = flag('--redirect-warnings') ?? process.env.NODE_REDIRECT_WARNINGS;
  try {
    if (file) return void fs().default.appendFileSync(file, `${text}\n`);
  } catch {
    // A warning that cannot go to its file goes to standard error.
  }
  logger().console.error(text);
}
