// Gives `process` its members.
import './exit.ts';
import './rejections.ts';
import { backend, changeDirectory, commandLine, executablePath, workingDirectory } from 'binding:environment';
import { isWorker, ownsProcess } from 'binding:lifecycle';
import { flag } from '../bootstrap/flags.ts';
import { atStartup } from '../bootstrap/startup.ts';
import { checkString } from '../check.ts';
import { systemError } from '../errors/system.ts';
import { defineLazy, lazy } from '../lazy.ts';
import { isBuiltin, loadBuiltin } from '../modules/builtins.ts';
import { interceptors } from '../modules/interceptors.ts';
import { stripsTypes } from '../modules/source.ts';
import { createEnv } from './env.ts';
import { identity, versions } from './identity.ts';
import { process } from './process.ts';
import { installSignals } from './signals.ts';
import { installSystemMembers } from './system.ts';
import { nextTick } from './tick.ts';
import { emitWarning, printWarning } from './warning.ts';

const bindings = lazy(() => import('./binding.ts'));
const addons = lazy(() => import('../modules/addons.ts'));
const forked = lazy(() => import('../child_process/parent.ts'));
const flags = lazy(() => import('./allowed-flags.ts'));
const stdio = lazy(() => import('./stdio.ts'));
const envFiles = lazy(() => import('./env-file.ts'));
const reports = lazy(() => import('./report.ts'));
const sourceMaps = lazy(() => import('../modules/source-maps/support.ts'));

let knownDirectory: string | undefined;

function cwd(): string {
  if (knownDirectory !== undefined) return knownDirectory;
  // Any other thread may find it changed.
  return ownsProcess() ? (knownDirectory = workingDirectory()) : workingDirectory();
}

function chdir(directory: string): void {
  checkString(directory, 'directory');
  const errno = changeDirectory(directory);
  if (errno < 0) throw systemError(errno, 'chdir', cwd(), directory);
  knownDirectory = undefined;
}

function dlopen(module: { exports: unknown }, filename: string, flags?: number): void {
  addons().dlopen(module, filename, flags);
}

function getBuiltinModule(id: string): unknown {
  checkString(id, 'id');
  return isBuiltin(id) ? loadBuiltin(id) : undefined;
}

/** process.ref and process.unref, which work on anything that has the protocol. */
function referenceSetter(
  method: 'ref' | 'unref',
): (target: Record<string | symbol, unknown> | undefined) => void {
  return (target) => {
    const setter = target?.[Symbol.for(`nodejs.${method}`)] ?? target?.[method];
    if (typeof setter === 'function') setter.call(target);
  };
}

function setSourceMapsEnabled(enabled: boolean): void {
  sourceMaps().setSourceMapsSupport(enabled, { nodeModules: enabled, generatedCode: enabled });
}

Object.defineProperty(process, 'sourceMapsEnabled', {
  get: () => interceptors.compiled !== undefined,
  enumerable: true,
});
Object.assign(process, identity, {
  setSourceMapsEnabled,
  nextTick,
  emitWarning,
  cwd,
  chdir,
  getBuiltinModule,
  loadEnvFile: (path?: unknown) => envFiles().loadEnvFile(path),
  ref: referenceSetter('ref'),
  unref: referenceSetter('unref'),
  binding: (name: string) => bindings().binding(name),
  dlopen,
  domain: null,
});
installSystemMembers(process);
installSignals(process);
defineLazy(process, 'versions', versions);
defineLazy(process, 'allowedNodeEnvironmentFlags', () => flags().allowedFlags);
defineLazy(process, 'env', createEnv);
defineLazy(process, 'report', () => reports().report);
for (const [name, getter] of [
  ['stdin', 'getStdin'],
  ['stdout', 'getStdout'],
  ['stderr', 'getStderr'],
] as const) {
  Object.defineProperty(process, name, {
    get: () => stdio()[getter](),
    enumerable: true,
    configurable: true,
  });
}

atStartup(() => {
  const [argv0, execArgv, scriptArguments] = commandLine();
  const execPath = executablePath();
  Object.assign(process, { argv0, execPath, execArgv, argv: [execPath, ...scriptArguments] });

  Object.assign(process.features, { backend: backend(), typescript: stripsTypes() && 'strip' });
  if (flag('--enable-source-maps')) setSourceMapsEnabled(true);
  if (flag('--no-deprecation')) process.noDeprecation = true;
  if (flag('--throw-deprecation')) process.throwDeprecation = true;
  if (flag('--trace-deprecation')) process.traceDeprecation = true;
  if (flag('--trace-warnings')) process.traceProcessWarnings = true;
  if (flag('--no-warnings')) Object.assign(process, { noProcessWarnings: true });
  else if (process.env.NODE_NO_WARNINGS !== '1') process.on('warning', printWarning);
  if (process.env.NODE_CHANNEL_FD && !isWorker()) forked().connectToParent();
});
