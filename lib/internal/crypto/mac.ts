// crypto.createMac, for any of OpenSSL's message authentication codes.
import * as native from 'binding:crypto';
import { callableClass } from '../callable-class.ts';
import { checkObject, checkString, checkUint32 } from '../check.ts';
import type { TransformCallback } from '../stream/transform.ts';
import { checkBinary, type Data, roomFor, takeResult, toChunk, toSecret } from './bytes.ts';
import { codedError, codeOf, ERR_CRYPTO_INVALID_MAC, ERR_CRYPTO_MAC_FINALIZED } from './errors.ts';
import { LazyTransform, settle } from './lazy-stream.ts';

const kHandle = Symbol('handle');

type MacSettings = Parameters<typeof native.createAuthenticator>[1];

const MAC_OPTIONS = ['digest', 'cipher', 'iv', 'customization', 'salt', 'outputLength'] as const;
type MacOption = (typeof MAC_OPTIONS)[number];

const MAC_FAMILIES: [prefix: string, required: MacOption[], optional: MacOption[]][] = [
  ['hmac', ['digest'], []],
  ['cmac', ['cipher'], []],
  ['gmac', ['cipher', 'iv'], []],
  ['kmac', [], ['customization', 'outputLength']],
  ['blake2', [], ['customization', 'salt', 'outputLength']],
  ['siphash', [], ['outputLength']],
  ['poly1305', [], []],
];

function macSettings(algorithm: string, options: Partial<Record<MacOption, unknown>>): MacSettings {
  const family = MAC_FAMILIES.find(([prefix]) => algorithm.toLowerCase().startsWith(prefix));
  if (family === undefined) throw ERR_CRYPTO_INVALID_MAC(algorithm);
  const [, required, optional] = family;
  const settings = { digest: '', cipher: '' };
  for (const option of MAC_OPTIONS) {
    const value = options[option];
    const name = `options.${option}`;
    const refuse = (why: string) =>
      codedError(TypeError, 'ERR_INVALID_ARG_VALUE', `The property '${name}' ${why}`);
    if (value === undefined) {
      if (required.includes(option)) throw refuse(`is required for ${algorithm.toUpperCase()}`);
      continue;
    }
    if (option === 'outputLength') checkUint32(value, name);
    else if (option in settings) checkString(value, name);
    else checkBinary(value, name);
    if (!required.includes(option) && !optional.includes(option))
      throw refuse(`is not supported by MAC ${algorithm}`);
    Object.assign(settings, { [option]: value });
  }
  return settings;
}

class MacMembers extends LazyTransform {
  declare [kHandle]: native.Authenticator | undefined;

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    settle(callback, () => void this.update(chunk, encoding));
  }

  override _flush(callback: TransformCallback): void {
    settle(callback, () => this.final());
  }

  update(data: unknown, encoding?: unknown): this {
    runningMac(this).update(toChunk(data, encoding));
    return this;
  }

  final(encoding?: unknown): Buffer | string {
    const handle = runningMac(this);
    this[kHandle] = undefined;
    const room = roomFor(handle.size());
    return takeResult(room, handle.finish(room), typeof encoding === 'string' ? encoding : undefined);
  }
}

function runningMac(mac: MacMembers): native.Authenticator {
  const handle = mac[kHandle];
  if (handle === undefined) throw ERR_CRYPTO_MAC_FINALIZED();
  return handle;
}

const Mac = callableClass(
  MacMembers,
  function Mac(this: MacMembers, handle: native.Authenticator, key: Data, options: object) {
    handle.start(key);
    this._options = options;
    this[kHandle] = handle;
  },
);

export function createMac(algorithm: unknown, key: unknown, options: unknown = {}): MacMembers {
  checkString(algorithm, 'algorithm');
  checkObject(options, 'options');
  const settings = macSettings(algorithm, options);
  try {
    return new Mac(native.createAuthenticator(algorithm, settings), toSecret(key), options);
  } catch (error) {
    throw codeOf(error) === 'ERR_CRYPTO_INVALID_MAC' ? ERR_CRYPTO_INVALID_MAC(algorithm) : error;
  }
}
