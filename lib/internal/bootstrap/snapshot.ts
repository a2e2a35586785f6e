// The root of the start-up snapshot: whatever this file loads is ready in every process at no cost.
import '../errors/native.ts';
import '../errors/stack.ts';
import './globals.ts';
import '../http/server.ts';
import '../modules/dynamic-import.ts';
import '../process/install.ts';
import '../timers/immediate.ts';
import '../timers/timeout.ts';
import '../../buffer.ts';
import '../../console.ts';
import '../../events.ts';
import '../../fs.ts';
import '../../path.ts';
import '../../stream.ts';
import '../../url.ts';
import '../../util.ts';
import '../process/stdio.ts';

import { isWorker, setOnStart } from 'binding:lifecycle';
import { tracing } from '../async/activity.ts';
import { lazy } from '../lazy.ts';
import { startOperations } from '../operations/start.ts';
import { process } from '../process/process.ts';
import { launchProgram, runProgram } from './program.ts';
import { runStartupTasks } from './startup.ts';

const compileCache = lazy(() => import('../modules/compile-cache.ts'));
const worker = lazy(() => import('../worker/inside.ts'));

setOnStart(() => {
  runStartupTasks();
  if (!isWorker() && launchProgram()) return;
  if (process.env.NODE_COMPILE_CACHE) compileCache().enableCompileCache();
  startOperations(!isWorker());
  tracing.rootId = 1;
  try {
    if (isWorker()) worker().runWorker();
    else runProgram();
  } finally {
    tracing.rootId = 0;
  }
});
