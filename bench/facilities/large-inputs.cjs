'use strict';
// About a megabyte, or ten thousand records, in one call.
const { randomBytes } = require('node:crypto');
const querystring = require('node:querystring');
const { isDeepStrictEqual, parseEnv } = require('node:util');
const v8 = require('node:v8');
const { repeat } = require('../harness/repeat.cjs');

const flat = (text) => Buffer.from(text).toString();
const bytes = randomBytes(2 ** 20);
const wrapped = flat(bytes.toString('base64').replace(/.{76}/g, '$&\r\n'));
const emoji = flat('Grüße aus 東京 🙂 and more\n'.repeat(30_000));
const accented = flat('café olé, and plain text '.repeat(40_000));
const records = Array.from({ length: 10_000 }, (_, id) => ({ id, name: `user ${id}`, tags: ['a', 'é'] }));
const twins = structuredClone(records);
const serialized = v8.serialize(records);
const names = Object.fromEntries(records.map(({ id, name }) => [`K${id}`, name]));
const variables = records.map(({ id, name }) => `K${id}="${name}"`).join('\n');

module.exports = {
  'toString to base64': repeat(1_398_104, () => bytes.toString('base64').length),
  'toString to UTF-16': repeat(2 ** 19, () => bytes.toString('utf16le').length),
  'from base64 in lines': repeat(2 ** 20, () => Buffer.from(wrapped, 'base64').length),
  'from text with emoji': repeat(Buffer.byteLength(emoji), () => Buffer.from(emoji).length),
  'from accented text': repeat(Buffer.byteLength(accented), () => Buffer.from(accented).length),
  swap32: repeat(bytes, () => bytes.swap32()),
  isDeepStrictEqual: repeat(true, () => isDeepStrictEqual(records, twins)),
  'v8.serialize': repeat(serialized.length, () => v8.serialize(records).length),
  'v8.deserialize': repeat(10_000, () => v8.deserialize(serialized).length),
  'querystring.stringify': repeat(true, () => querystring.stringify(names).length > 100_000),
  parseEnv: repeat('user 7', () => parseEnv(variables).K7),
};
