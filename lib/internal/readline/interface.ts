// What readline.Interface and its promise-based twin share.
import { StringDecoder } from '../buffer/string-decoder.ts';
import { callableClass } from '../callable-class.ts';
import { checkAbortSignal, checkArray, checkNumber, checkString, checkUint32 } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { abortErrorOf } from '../events/abort-listener.ts';
import { EventEmitter, type Listener } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { process } from '../process/process.ts';
import { nextTick } from '../process/tick.ts';
import { finishCompletion } from './completion.ts';
import { EditMemory, insert } from './editing.ts';
import { addToHistory } from './history.ts';
import { namedCommands, pressKey, pressKeyOnDumbTerminal } from './keymap.ts';
import { DEFAULT_ESCAPE_TIMEOUT_MS, emitKeypressEvents } from './keypress.ts';
import type { Key } from './keys.ts';
import { ReturnTracker, splitLines } from './lines.ts';
import { positionAfter, redraw, shiftCursor } from './screen.ts';
import {
  type Completer,
  type Completions,
  type Editable,
  type Input,
  kSession,
  type Output,
  type Position,
  type Session,
} from './types.ts';

const ERR_USE_AFTER_CLOSE = defineError('ERR_USE_AFTER_CLOSE', Error, 'readline was closed');

const waiting = lazy(() => import('../events/wait.ts'));

const MAX_UNREAD_LINES = 1024;
const MIN_CRLF_DELAY_MS = 100;
const kLines = Symbol('line iterator');

export interface Options {
  input: Input;
  output?: Output | null;
  completer?: Completer;
  terminal?: boolean;
  history?: string[];
  historySize?: number;
  removeHistoryDuplicates?: boolean;
  prompt?: string;
  crlfDelay?: number;
  escapeCodeTimeout?: number;
  tabSize?: number;
  signal?: AbortSignal;
}

export type InterfaceArguments = [
  input: Input | Options,
  output?: Output,
  completer?: Completer,
  terminal?: boolean,
];

const isDumb = () => process.env.TERM === 'dumb';

function checkOpen(rl: BaseInterface): void {
  if (rl.closed) throw ERR_USE_AFTER_CLOSE();
}

class InterfaceMembers extends EventEmitter implements Editable {
  declare input: Input;
  declare output: Output | null | undefined;
  declare terminal: boolean;
  declare line: string;
  declare cursor: number;
  declare prevRows: number | undefined;
  declare tabSize: number;
  declare crlfDelay: number;
  declare escapeCodeTimeout: number;
  declare completer: Completer | undefined;
  declare isCompletionEnabled: boolean;
  declare history: string[];
  declare historyIndex: number;
  declare historySize: number;
  declare removeHistoryDuplicates: boolean;
  declare closed?: boolean;
  declare paused?: boolean;
  declare _prompt: string;
  declare _oldPrompt: string;
  declare _questionCallback: ((answer: string) => void) | null;
  declare _decoder: StringDecoder;
  /** When not a terminal: the start of a line whose end has not arrived. */
  declare _line_buffer: string;
  declare [kSession]: Session;
  declare [kLines]: AsyncIterableIterator<string> | undefined;

  get columns(): number {
    return this.output?.columns || Number.POSITIVE_INFINITY;
  }

  setPrompt(prompt: string): void {
    this._prompt = prompt;
  }

  getPrompt(): string {
    return this._prompt;
  }

  prompt(preserveCursor?: boolean): void {
    if (this.paused) this.resume();
    if (!this.terminal || isDumb()) {
      this._writeToOutput(this._prompt);
      return;
    }
    if (!preserveCursor) this.cursor = 0;
    this._refreshLine();
  }

  pause(): this | undefined {
    checkOpen(this);
    if (this.paused) return;
    this.input.pause();
    this.paused = true;
    this.emit('pause');
    return this;
  }

  resume(): this | undefined {
    checkOpen(this);
    if (!this.paused) return;
    this.input.resume();
    this.paused = false;
    this.emit('resume');
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this._setRawMode(false);
    this.closed = true;
    this.emit('close');
  }

  write(data?: string | Uint8Array | null, key?: Key): void {
    checkOpen(this);
    if (this.paused) this.resume();
    if (this.terminal) this._ttyWrite(data, key);
    else this._normalWrite(data as string | undefined);
  }

  /** Leaves the line on the screen, and starts an empty one below it. */
  clearLine(): void {
    this._moveCursor(Number.POSITIVE_INFINITY);
    this._writeToOutput('\r\n');
    this.line = '';
    this.cursor = this.prevRows = 0;
  }

  getCursorPos(): Position {
    return positionAfter(this, this._prompt + this.line.slice(0, this.cursor));
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<string> {
    return (this[kLines] ??= waiting().onValues(this, 'line', {
      close: ['close'],
      highWaterMark: MAX_UNREAD_LINES,
    }));
  }

  [Symbol.dispose](): void {
    this.close();
  }

  _normalWrite(data: string | Uint8Array | undefined): void {
    let text = data === undefined ? '' : this._decoder.write(data);
    if (text === '') return;
    const { returns } = this[kSession];
    if (returns.takeReturn(this.crlfDelay) && text[0] === '\n') text = text.slice(1);
    if (text.endsWith('\r')) returns.sawReturn();

    const lines = splitLines(text);
    lines[0] = this._line_buffer + lines[0];
    this._line_buffer = lines.pop()!;
    for (const line of lines) this._onLine(line);
  }

  _ttyWrite(text: unknown, key?: Key | null): void {
    pressKey(this, text, key ?? {});
  }

  _line(): void {
    const line = this._addHistory();
    const { edits } = this[kSession];
    edits.earlier = [];
    edits.later = [];
    this.clearLine();
    this._onLine(line);
  }

  _onLine(line: string): void {
    if (this._questionCallback === null) this.emit('line', line);
    else endQuestion(this)(line);
  }

  _writeToOutput(text: string): void {
    checkString(text, 'stringToWrite');
    this.output?.write(text);
  }

  _setRawMode(raw: boolean): boolean | undefined {
    const { isRaw } = this.input;
    if (typeof this.input.setRawMode === 'function') this.input.setRawMode(raw);
    return isRaw;
  }

  /** The completer may return a promise. */
  _tabComplete(mayList: boolean): void {
    this.pause();
    new Promise((resolve) => resolve(this.completer!(this.line.slice(0, this.cursor)))).then(
      (result) => finishCompletion(this, mayList, null, result as Completions),
      (error) => finishCompletion(this, mayList, error),
    );
  }

  _addHistory(): string {
    return addToHistory(this);
  }

  _refreshLine(): void {
    redraw(this);
  }

  _insertString(text: string): void {
    insert(this, text);
  }

  _moveCursor(distance: number): void {
    shiftCursor(this, distance);
  }

  _getCursorPos(): Position {
    return this.getCursorPos();
  }

  _getDisplayPos(text: string): Position {
    return positionAfter(this, text);
  }
}

for (const [name, command] of Object.entries(namedCommands)) {
  Object.assign(InterfaceMembers.prototype, {
    [`_${name}`](this: Editable) {
      command(this);
    },
  });
}

function endQuestion(rl: BaseInterface): (answer: string) => void {
  const callback = rl._questionCallback!;
  rl._questionCallback = null;
  rl[kSession].rejectQuestion = undefined;
  rl.setPrompt(rl._oldPrompt);
  return callback;
}

/** Sends the next line to `answer`. While one question waits, another only shows its prompt again. */
export function ask(
  rl: BaseInterface,
  query: string,
  signal: AbortSignal | undefined,
  answer: (line: string) => void,
  reject?: (reason: Error) => void,
): void {
  checkAbortSignal(signal, 'options.signal');
  const aborted = () => reject?.(abortErrorOf(signal!));
  if (signal?.aborted) {
    aborted();
    return;
  }
  checkOpen(rl);

  function onAbort(): void {
    if (rl._questionCallback === onAnswer) {
      endQuestion(rl);
      rl.clearLine();
    }
    aborted();
  }
  function onAnswer(line: string): void {
    signal?.removeEventListener('abort', onAbort);
    answer(line);
  }
  signal?.addEventListener('abort', onAbort, { once: true });

  if (rl._questionCallback === null) {
    rl._oldPrompt = rl._prompt;
    rl._questionCallback = onAnswer;
    rl[kSession].rejectQuestion = reject;
    rl.setPrompt(query);
  }
  rl.prompt();
}

export function askForPromise(
  rl: BaseInterface,
  query: string,
  options?: { signal?: AbortSignal } | null,
): Promise<string> {
  return new Promise((resolve, reject) => ask(rl, query, options?.signal || undefined, resolve, reject));
}

function configure(rl: BaseInterface, options: Options): void {
  const { input, output, completer, history = [], historySize = 30, tabSize = 8, prompt = '> ' } = options;
  const { escapeCodeTimeout = DEFAULT_ESCAPE_TIMEOUT_MS } = options;
  checkUint32(tabSize, 'tabSize', 1);
  if (!Number.isFinite(escapeCodeTimeout))
    throw ERR_INVALID_ARG_VALUE('input.escapeCodeTimeout', escapeCodeTimeout);
  checkAbortSignal(options.signal || undefined, 'options.signal');
  if (completer !== undefined && typeof completer !== 'function')
    throw ERR_INVALID_ARG_VALUE('completer', completer);
  checkArray(history, 'history');
  checkNumber(historySize, 'size', 0);

  Object.assign(rl, { input, output, completer, history, historySize, tabSize, escapeCodeTimeout });
  rl.terminal = Boolean(options.terminal === undefined ? output?.isTTY : options.terminal);
  rl.crlfDelay = Math.max(options.crlfDelay || 0, MIN_CRLF_DELAY_MS);
  rl.removeHistoryDuplicates = Boolean(options.removeHistoryDuplicates);
  rl.isCompletionEnabled = true;
  rl.historyIndex = -1;
  rl.cursor = 0;
  rl.line = rl._line_buffer = rl._oldPrompt = '';
  rl._questionCallback = null;
  rl[kSession] = {
    edits: new EditMemory(),
    returns: new ReturnTracker(),
    searchPrefix: undefined,
    previousKey: undefined,
    rejectQuestion: undefined,
  };
  rl.setPrompt(prompt);
}

function connect(rl: BaseInterface, signal: AbortSignal | undefined): void {
  const undo: (() => void)[] = [];
  function listen(emitter: EventEmitter, name: string, listener: Listener): void {
    emitter.on(name, listener);
    undo.push(() => emitter.removeListener(name, listener));
  }
  const { input, output } = rl;

  listen(input, 'error', (error: unknown) => rl.emit('error', error));
  if (rl.terminal) {
    if (isDumb()) rl._ttyWrite = (text, key) => pressKeyOnDumbTerminal(rl, text, key ?? {});
    emitKeypressEvents(input, rl);
    listen(input, 'keypress', (text: unknown, key: Key) => rl._ttyWrite(text, key));
    if (output) listen(output, 'resize', () => rl._refreshLine());
    rl._setRawMode(true);
  } else {
    rl._decoder = new StringDecoder('utf8');
    listen(input, 'data', (data: string | Uint8Array) => rl._normalWrite(data));
  }
  listen(input, 'end', () => {
    const unfinished = rl.terminal ? rl.line : rl._line_buffer;
    if (unfinished) rl.emit('line', unfinished);
    rl.close();
  });

  const close = () => rl.close();
  if (signal?.aborted) {
    nextTick(close);
  } else if (signal) {
    signal.addEventListener('abort', close);
    undo.push(() => signal.removeEventListener('abort', close));
  }
  rl.once('close', () => {
    for (const step of undo) step();
  });
  input.resume();
}

export type BaseInterface = InterfaceMembers;
export const BaseInterface = callableClass(
  InterfaceMembers,
  function Interface(this: BaseInterface, ...[first, output, completer, terminal]: InterfaceArguments): void {
    const options = (first as Options)?.input
      ? (first as Options)
      : { input: first as Input, output, completer, terminal };
    EventEmitter.call(this);
    configure(this, options);
    connect(this, options.signal);
  },
);
