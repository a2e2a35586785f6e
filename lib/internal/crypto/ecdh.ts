import * as native from 'binding:keys';
import { callableClass } from '../callable-class.ts';
import { checkString } from '../check.ts';
import { deprecate } from '../util/deprecate.ts';
import { toData, toOutput, viewOf } from './bytes.ts';
import {
  ERR_CRYPTO_ECDH_INVALID_FORMAT,
  ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY,
  ERR_CRYPTO_INVALID_CURVE,
  ERR_CRYPTO_INVALID_KEYPAIR,
  ERR_CRYPTO_INVALID_KEYTYPE,
  ERR_CRYPTO_OPERATION_FAILED,
  unlessThrown,
} from './errors.ts';
import { isIn, POINT_FORMS, RAW_PARTS } from './key-encoding.ts';
import { DEFAULT_SPEC, isCurve } from './keygen.ts';

const kCurve = Symbol('curve');
const kPrivate = Symbol('private');
const kPublic = Symbol('public');

function checkCurve(curve: unknown): asserts curve is string {
  checkString(curve, 'curve');
  if (!isCurve(curve)) throw ERR_CRYPTO_INVALID_CURVE();
}

/** Undefined if the bytes are no such key on this curve. */
function importKey(
  curve: string,
  part: keyof typeof RAW_PARTS,
  key: unknown,
  encoding: unknown,
): native.Key | undefined {
  const bytes = viewOf(toData(key, 'key', encoding));
  return unlessThrown(() => native.keyFromRaw('ec', RAW_PARTS[part], bytes, curve));
}

function requirePoint(curve: string, key: unknown, encoding: unknown): native.Key {
  const point = importKey(curve, 'raw-public', key, encoding);
  if (point === undefined) throw ERR_CRYPTO_OPERATION_FAILED('Failed to convert Buffer to EC_POINT');
  return point;
}

function showPoint(point: native.Key, encoding: unknown, format: unknown): Buffer | string {
  const form = format || 'uncompressed';
  if (!isIn(POINT_FORMS, form)) throw ERR_CRYPTO_ECDH_INVALID_FORMAT(form);
  return toOutput(point.toRaw(RAW_PARTS['raw-public'], POINT_FORMS[form]), encoding);
}

class EcdhMembers {
  declare [kCurve]: string;
  declare [kPrivate]: native.Key | undefined;
  /** It belongs to the private key, unless `setPublicKey` replaced it. */
  declare [kPublic]: native.Key | undefined;

  static convertKey(
    key: unknown,
    curve: unknown,
    inputEncoding?: unknown,
    outputEncoding?: unknown,
    format?: unknown,
  ): Buffer | string {
    checkCurve(curve);
    return showPoint(requirePoint(curve, key, inputEncoding), outputEncoding, format);
  }

  generateKeys(encoding?: unknown, format?: unknown): Buffer | string {
    this[kPrivate] = this[kPublic] = native.generateKey({ ...DEFAULT_SPEC, type: 'ec', group: this[kCurve] });
    return this.getPublicKey(encoding, format);
  }

  computeSecret(key: unknown, inputEncoding?: unknown, outputEncoding?: unknown): Buffer | string {
    const peer = importKey(this[kCurve], 'raw-public', key, inputEncoding);
    const own = this[kPrivate];
    if (this[kPublic] && !own?.matches(this[kPublic])) throw ERR_CRYPTO_INVALID_KEYPAIR();
    if (peer === undefined) throw ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY();
    if (own === undefined) throw ERR_CRYPTO_OPERATION_FAILED('Failed to compute ECDH key');
    return toOutput(native.agree(own, peer), outputEncoding);
  }

  getPublicKey(encoding?: unknown, format?: unknown): Buffer | string {
    if (this[kPublic] === undefined) throw ERR_CRYPTO_OPERATION_FAILED('Failed to get ECDH public key');
    return showPoint(this[kPublic], encoding, format);
  }

  /** Without leading zeros. */
  getPrivateKey(encoding?: unknown): Buffer | string {
    if (this[kPrivate] === undefined) throw ERR_CRYPTO_OPERATION_FAILED('Failed to get ECDH private key');
    const scalar = viewOf(this[kPrivate].toRaw(RAW_PARTS['raw-private'], POINT_FORMS.uncompressed));
    return toOutput(scalar.subarray(scalar.findIndex((byte) => byte !== 0)), encoding);
  }

  setPrivateKey(key: unknown, encoding?: unknown): this {
    const pair = importKey(this[kCurve], 'raw-private', key, encoding);
    if (pair === undefined) throw ERR_CRYPTO_INVALID_KEYTYPE('Private key is not valid for specified curve.');
    this[kPrivate] = this[kPublic] = pair;
    return this;
  }

  setPublicKey(key: unknown, encoding?: unknown): this {
    this[kPublic] = requirePoint(this[kCurve], key, encoding);
    return this;
  }
}

EcdhMembers.prototype.setPublicKey = deprecate(
  EcdhMembers.prototype.setPublicKey,
  'ecdh.setPublicKey() is deprecated.',
  'DEP0031',
);

export const ECDH = callableClass(EcdhMembers, function ECDH(this: EcdhMembers, curve: unknown): unknown {
  if (!(this instanceof ECDH)) return Reflect.construct(ECDH, [curve]);
  checkCurve(curve);
  this[kCurve] = curve;
  this[kPrivate] = this[kPublic] = undefined;
});

export const createECDH = (curve: unknown) => new ECDH(curve);
