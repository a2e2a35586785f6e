import { callSites } from 'binding:util';
import { checkBoolean, checkInteger, checkObject } from '../check.ts';
import { lazy } from '../lazy.ts';
import { process } from '../process/process.ts';

const sourceMaps = lazy(() => import('../modules/source-maps/support.ts'));

/** The frames of the caller's stack, whatever Error.stackTraceLimit and Error.prepareStackTrace say. */
export function getCallSites(frameCount: unknown = 10, options?: unknown): object[] {
  const onlyOptions = options === undefined && typeof frameCount === 'object';
  const [count, settings = {}] = onlyOptions ? [10, frameCount] : [frameCount, options];
  checkObject(settings, 'options');
  const { sourceMap = process.sourceMapsEnabled } = settings as { sourceMap?: unknown };
  checkBoolean(sourceMap, 'options.sourceMap');
  checkInteger(count, 'frameCount', 1, 200);
  return callSites(count + 1)
    .slice(1)
    .map(([functionName, id, scriptName, lineNumber, column]) => {
      const origin = sourceMap ? sourceMaps().originOf(String(scriptName), lineNumber, column) : undefined;
      const columnNumber = origin?.column ?? column;
      const site = {
        functionName,
        scriptId: String(id),
        scriptName: origin?.url ?? scriptName,
        lineNumber: origin?.line ?? lineNumber,
        columnNumber,
        column: columnNumber,
      };
      return Object.setPrototypeOf(site, null);
    });
}

/** Whether the nearest caller outside the built-in modules is in node_modules, where some warnings help nobody. */
export function calledFromPackage(): boolean {
  const caller = callSites(24).find(([, , script]) => script !== '' && !String(script).startsWith('node:'));
  return /[/\\]node_modules[/\\]/.test(String(caller?.[2]));
}
