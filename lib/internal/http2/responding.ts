// The head of a response, for respond(), the file responses and the compatibility API.
import { HEADERS_SENT, STATUS_INVALID } from './errors.ts';
import type { Exchange } from './exchange.ts';
import { IN_RESPONSE, nameOf } from './field-names.ts';
import { serverChannels } from './observers.ts';
import type { SentFields } from './sent-fields.ts';
import { checkOpen } from './stream.ts';

export interface ResponseOptions {
  endStream?: boolean;
  waitForTrailers?: boolean;
  sendDate?: boolean;
}

const STATUS = nameOf(':status');

const Clock = Date;
const { now } = Date;
let dateSecond = 0;
let dateText = '';

function currentDate(): string {
  const second = Math.floor(now() / 1000);
  if (second !== dateSecond) dateText = new Clock((dateSecond = second) * 1000).toUTCString();
  return dateText;
}

export function forbidsBody(status: number): boolean {
  return status === 204 || status === 205 || status === 304;
}

export function checkUnanswered(exchange: Exchange): void {
  checkOpen(exchange);
  if (exchange.sentFields !== null) throw HEADERS_SENT();
}

/** Adds the status and the date if they are missing. Returns the status. */
export function completeResponse(fields: SentFields, sendDate: boolean | undefined): number {
  const given = fields.get(':status');
  const status = (given as number) | 0 || 200;
  if (status < 200 || status > 599) throw STATUS_INVALID(status);
  if (given !== status && given !== `${status}`) fields.set(STATUS, status);
  fields.fillDate((sendDate ?? true) ? currentDate() : undefined);
  return status;
}

export function sendResponse(
  exchange: Exchange,
  fields: SentFields,
  status: number,
  options: ResponseOptions,
): void {
  const { stream, connection } = exchange;
  const packed = fields.pack(IN_RESPONSE, connection.strictFields);
  const ends = Boolean(options.endStream) || exchange.endSent || exchange.headRequest || forbidsBody(status);
  connection.handle.respond(exchange.id, packed, !ends);
  exchange.sentFields = fields;
  exchange.waitsForTrailers ||= Boolean(options.waitForTrailers);
  exchange.touch();
  if (ends) {
    exchange.endSent = true;
    if (stream.writableEnded) exchange.afterEnd();
    // Inside end(), this response is the implicit one, and the stream is about to end.
    else if (!exchange.ending) stream.end();
  }
  if (serverChannels.finish.hasSubscribers)
    serverChannels.finish.publish({
      stream,
      headers: stream.sentHeaders,
      flags: Number(ends) | (exchange.waitsForTrailers ? 2 : 0),
    });
}
