// Writing an iterable's values to a stream, at the pace that the stream sets.
import { combineErrors } from './errors.ts';
import { finished } from './finished.ts';
import type { Callback } from './state.ts';
import type { AnyIterable, AnyStream } from './status.ts';

export async function pumpToNode(
  values: AnyIterable,
  stream: AnyStream,
  end: boolean,
  report: Callback,
): Promise<void> {
  /** Null once the stream has finished, or the error that it failed with. */
  let outcome: Error | null | undefined;
  let wake: (() => void) | undefined;
  const onDrain = () => wake?.();
  const stopWatching = finished(stream, { readable: false }, (error) => {
    outcome = error ?? null;
    wake?.();
  });
  async function untilWoken(): Promise<void> {
    if (outcome === undefined) await new Promise<void>((resolve) => (wake = resolve));
    if (outcome) throw outcome;
  }
  stream.on('drain', onDrain);
  try {
    if (stream.writableNeedDrain) await untilWoken();
    for await (const value of values) if (!stream.write!(value)) await untilWoken();
    if (end) {
      stream.end!();
      await untilWoken();
    }
    report();
  } catch (error) {
    report(combineErrors(outcome, error as Error));
  } finally {
    stopWatching();
    stream.removeListener('drain', onDrain);
  }
}

export async function pumpToWeb(
  values: AnyIterable,
  stream: WritableStream,
  end: boolean,
  report: Callback,
): Promise<void> {
  const writer = stream.getWriter();
  try {
    let written: Promise<unknown> | undefined;
    for await (const value of values) {
      await writer.ready;
      // A failed write errors the stream, and shows in what is awaited next.
      (written = writer.write(value)).catch(() => {});
    }
    await (end ? writer.close() : written);
    if (!end) writer.releaseLock();
    report();
  } catch (error) {
    writer.abort(error).then(() => report(error as Error), report);
  }
}
