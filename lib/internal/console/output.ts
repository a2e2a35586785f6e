// How one console formats and writes.
import { isStackOverflow } from '../errors/overflow.ts';
import { lazy } from '../lazy.ts';
import { type MaybeTerminal, wantsColor } from '../util/color-support.ts';
import type { InspectOptions } from '../util/inspect.ts';

const formatting = lazy(() => import('../util/format.ts'));

export interface ConsoleStream extends MaybeTerminal {
  write(text: string, callback?: (error?: Error | null) => void): unknown;
  on?(event: string, listener: () => void): unknown;
  once?(event: string, listener: () => void): unknown;
  removeListener?(event: string, listener: () => void): unknown;
  listenerCount?(event: string): number;
  _writableState?: { errorEmitted: boolean };
  _isStdio?: boolean;
}

export interface OutputSettings {
  ignoreErrors: boolean;
  colorMode: boolean | 'auto';
  groupIndentation: number;
  inspectOptions?: InspectOptions | Map<ConsoleStream, InspectOptions>;
}

const IN_COLOR = { colors: true };

function ignore(): void {}

const isUnheard = (stream: ConsoleStream) => stream.listenerCount?.('error') === 0;

export class Output {
  readonly settings: OutputSettings;
  readonly counts = new Map<string, number>();
  indentation = '';
  // One callback for each stream, which lets it batch the ticks that report finished writes.
  readonly #callbacks = new WeakMap<ConsoleStream, (error?: Error | null) => void>();

  constructor(settings: OutputSettings) {
    this.settings = settings;
  }

  inspectOptions(stream: ConsoleStream): InspectOptions | undefined {
    const { colorMode, inspectOptions } = this.settings;
    const colors = colorMode === 'auto' ? wantsColor(stream) : colorMode;
    const options = inspectOptions instanceof Map ? inspectOptions.get(stream) : inspectOptions;
    if (options === undefined) return colors ? IN_COLOR : undefined;
    return { ...options, colors: options.colors ?? colors };
  }

  format(stream: ConsoleStream, args: unknown[]): string {
    if (args.length === 1 && typeof args[0] === 'string') return args[0];
    return formatting().formatList(this.inspectOptions(stream), args);
  }

  print(stream: ConsoleStream, args: unknown[]): void {
    const text = this.format(stream, args);
    const margin = this.indentation;
    const line = margin === '' ? `${text}\n` : `${margin}${text.replaceAll('\n', `\n${margin}`)}\n`;
    if (this.settings.ignoreErrors) this.#writeQuietly(stream, line);
    else stream.write(line);
  }

  /** A stream can fail in three ways: by throwing, by emitting during the call, and through the callback. */
  #writeQuietly(stream: ConsoleStream, line: string): void {
    let written = this.#callbacks.get(stream);
    if (written === undefined) {
      written = (error) => {
        if (error && !stream._writableState?.errorEmitted && isUnheard(stream))
          stream.once?.('error', ignore);
      };
      this.#callbacks.set(stream, written);
    }
    // The standard streams never emit during the call.
    const needsListener = !stream._isStdio && isUnheard(stream);
    try {
      if (needsListener) stream.on?.('error', ignore);
      stream.write(line, written);
    } catch (error) {
      if (isStackOverflow(error)) throw error;
    } finally {
      if (needsListener) stream.removeListener?.('error', ignore);
    }
  }
}
