// --drain: on SIGTERM, finish what is in flight and exit.
import { isLoop } from 'binding:lifecycle';
import { kService, type Service } from '../http/service.ts';
import type { ListenerHandle } from '../net/handle.ts';
import { Server } from '../net/server.ts';
import { process } from '../process/process.ts';
import { setImmediate } from '../timers/immediate.ts';
import { setInterval, setTimeout } from '../timers/timeout.ts';
import { clusterWorkers, openServers, operations } from './state.ts';
import { count, placeOf, tell } from './words.ts';

/** How long an idle connection has to send a request that may be on its way already. */
const IDLE_GRACE_MS = 1000;
/** A cluster's workers have the same deadline, and each says what it cut. */
const WORKERS_MARGIN_MS = 1000;

const serviceOf = (server: Server) => (server as { [kService]?: Service })[kService];

function stopAccepting(server: Server): void {
  for (const connection of serviceOf(server)?.connections.values() ?? []) connection.closeAfterResponses();
  if (!server.listening) return;
  // An HTTP/1 server's own close() gives idle connections no grace. An HTTP/2 server's says GOAWAY.
  if (serviceOf(server) && !('updateSettings' in server)) Server.prototype.close.call(server);
  else server.close();
}

function closeIdleConnections(): void {
  for (const server of openServers) {
    for (const connection of serviceOf(server)?.connections.values() ?? []) {
      if (connection.socket.bytesRead === 0) connection.socket.destroy();
      else connection.closeIfIdle();
    }
  }
}

/** Unless something went wrong, the status is the program's own `process.exitCode`. */
function leave(failed: boolean): void {
  if (failed) process.exitCode = 1;
  process.exit();
}

function drain(seconds: number): void {
  const places = new Map([...openServers].map((server) => [server, placeOf(server)]));
  const workers = [...clusterWorkers].filter((worker) => !worker.isDead());
  let failed = false;
  let awaited = places.size + workers.length + 1;
  const finished = () => {
    // A program that has a listener of its own may have more to do, such as flushing a log.
    if (--awaited === 0 && process.listenerCount('SIGTERM') === 1) leave(failed);
  };

  for (const server of places.keys()) stopAccepting(server.once('close', finished));
  for (const worker of workers) {
    worker.exitedAfterDisconnect = true; // So that the program does not replace it.
    worker.once('exit', (code: number | null) => {
      failed ||= code !== 0;
      finished();
    });
    worker.kill('SIGTERM');
  }
  setInterval(closeIdleConnections, Math.min(IDLE_GRACE_MS, (seconds * 1000) / 2)).unref();
  setTimeout(
    () => {
      const cut = [...openServers].map(
        (server) => `${count(server._connections, 'connection')} on ${places.get(server) ?? placeOf(server)}`,
      );
      const running = workers.filter((worker) => !worker.isDead());
      if (running.length > 0) cut.push(count(running.length, 'cluster worker'));
      if (cut.length > 0) tell(`the drain deadline of ${seconds} s has passed, and cuts ${cut.join(', ')}`);
      leave(cut.length > 0 || failed);
    },
    seconds * 1000 + (workers.length > 0 ? WORKERS_MARGIN_MS : 0),
  ).unref();
  finished();
}

/** Another thread accepts for the loops, so connections may be on their way here. They get a turn to arrive. */
function drainLoop(seconds: number): void {
  for (const server of openServers) (server._handle as ListenerHandle | null)?.pause();
  setImmediate(drain, seconds);
}

export function drainOnTermination(seconds: number): void {
  process.on('SIGTERM', function beginDrain() {
    if (operations.draining) return;
    operations.draining = true;
    // After the program's own listeners, and after the connections that came with the signal are accepted.
    setImmediate(isLoop() ? drainLoop : drain, seconds);
  });
}
