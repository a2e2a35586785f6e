import { decodeLeniently } from './percent.ts';

/** Reads the fields of a query one by one. Empty ones are passed over, but count towards `maxFields`. */
export class FieldReader {
  name = '';
  value = '';
  readonly #query: string;
  readonly #separator: string;
  readonly #assigner: string;
  #fieldsLeft: number;
  #start = 0;
  // Where each mark next occurs. It is sought again only once passed, which keeps the reading linear.
  #assignerAt = -1;
  #plusAt: number;
  #escapeAt: number;

  /** With `decoded`, escapes are undone and `+` is a space. */
  constructor(query: string, separator: string, assigner: string, maxFields: number, decoded: boolean) {
    this.#query = query;
    this.#separator = separator;
    this.#assigner = assigner;
    this.#fieldsLeft = maxFields;
    this.#plusAt = this.#escapeAt = decoded ? -1 : query.length;
  }

  /** Sets `name` and `value`, or returns false at the end. */
  next(): boolean {
    const query = this.#query;
    const separator = this.#separator;
    while (this.#start < query.length && this.#fieldsLeft-- > 0) {
      const start = this.#start;
      const end = separator === '' ? query.length : find(query, separator, start);
      this.#start = end + separator.length;
      if (end === start) continue;
      if (this.#assignerAt < start) this.#assignerAt = find(query, this.#assigner, start);
      const valueStart = this.#assignerAt + this.#assigner.length;
      this.name = this.#read(start, valueStart <= end ? this.#assignerAt : end);
      this.value = valueStart < end ? this.#read(valueStart, end) : '';
      return true;
    }
    return false;
  }

  #read(start: number, end: number): string {
    return this.#plusAt >= end && this.#escapeAt >= end
      ? this.#query.slice(start, end)
      : this.#decode(start, end);
  }

  #decode(start: number, end: number): string {
    const query = this.#query;
    if (this.#plusAt < start) this.#plusAt = find(query, '+', start);
    if (this.#escapeAt < start) this.#escapeAt = find(query, '%', start);
    let text = '';
    for (; this.#plusAt < end; this.#plusAt = find(query, '+', start)) {
      text += `${query.slice(start, this.#plusAt)} `;
      start = this.#plusAt + 1;
    }
    text += query.slice(start, end);
    return this.#escapeAt < end ? decodeLeniently(text) : text;
  }
}

/** The end of the text if `mark` does not occur. */
function find(text: string, mark: string, from: number): number {
  const at = text.indexOf(mark, from);
  return at < 0 ? text.length : at;
}
