// What holds unless an option says otherwise: the members of node:tls that programs assign to, and the flags.
import { flag } from '../bootstrap/flags.ts';
import { constants } from '../crypto/constants.ts';
import { defineLazy } from '../lazy.ts';
import type { ContextOptions, SecureContext } from './context.ts';
import type { IdentityCheck } from './identity.ts';

interface Defaults {
  CLIENT_RENEG_LIMIT: number;
  CLIENT_RENEG_WINDOW: number;
  DEFAULT_CIPHERS: string;
  DEFAULT_ECDH_CURVE: string;
  DEFAULT_MIN_VERSION: string;
  DEFAULT_MAX_VERSION: string;
  checkServerIdentity: IdentityCheck;
  createSecureContext(options?: ContextOptions): SecureContext;
}

/** This object is the module itself: lib/tls.ts adds the rest. */
export const defaults = {
  CLIENT_RENEG_LIMIT: 3,
  CLIENT_RENEG_WINDOW: 600,
  DEFAULT_ECDH_CURVE: 'auto',
} as Defaults;

/** The first of these versions whose flag is given. */
function flagged(limit: string, minors: number[]): string | undefined {
  const minor = minors.find((each) => flag(`--tls-${limit}-v1.${each}`));
  return minor === undefined ? undefined : `TLSv1${minor > 0 ? `.${minor}` : ''}`;
}

defineLazy(defaults, 'DEFAULT_CIPHERS', () => constants.defaultCipherList);
defineLazy(defaults, 'DEFAULT_MIN_VERSION', () => flagged('min', [0, 1, 2, 3]) ?? 'TLSv1.2');
defineLazy(defaults, 'DEFAULT_MAX_VERSION', () => flagged('max', [3, 2]) ?? 'TLSv1.3');

let debugging: { keylogPath: string | undefined; trace: boolean } | undefined;

/** Every socket asks, so the command line is read once. */
export const debugFlags = () =>
  (debugging ??= { keylogPath: flag('--tls-keylog'), trace: Boolean(flag('--trace-tls')) });
