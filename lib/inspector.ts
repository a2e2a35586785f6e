import { unbuilt } from './internal/errors/common.ts';
import { Session } from './internal/inspector/session.ts';
import { defineLazy, lazy } from './internal/lazy.ts';

const vm = lazy(() => import('./vm.ts'));

const inspector = {
  Session,
  open: unbuilt('inspector.open'),
  waitForDebugger: unbuilt('inspector.waitForDebugger'),
  // No debugger is ever listening, so there is no address and nothing to close.
  url: (): undefined => undefined,
  close(): void {},
};
// A bare context has V8's own console, which speaks to a debugger alone.
defineLazy(inspector, 'console', () => vm().default.runInNewContext('console'));

export default inspector;
