import * as native from 'binding:crypto';
import { checkBinary } from './bytes.ts';
import { ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH } from './errors.ts';

export function timingSafeEqual(buf1: unknown, buf2: unknown): boolean {
  checkBinary(buf1, 'buf1');
  checkBinary(buf2, 'buf2');
  if (buf1.byteLength !== buf2.byteLength) throw ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH();
  return native.timingSafeEqual(buf1, buf2);
}
