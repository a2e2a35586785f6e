// Making a context costs more than a handshake, so sockets with equal options share one.
import type { Certificate } from 'binding:keys';
import { replaced } from './authorities.ts';
import { CONTEXT_OPTIONS, type ContextOptions, createSecureContext, type SecureContext } from './context.ts';
import { contentsOf } from './credentials.ts';
import { defaults } from './defaults.ts';

const MAX_SHARED_CONTEXTS = 16;

/** The one that was used longest ago is first. */
const shared = new Map<string, SecureContext>();
let sharedUnder: Certificate[] | undefined;

/** A context that nobody will change. */
export function sharedContext(options: ContextOptions): SecureContext {
  // Packages replace this function to add authorities.
  if (defaults.createSecureContext !== createSecureContext) return defaults.createSecureContext(options);
  if (sharedUnder !== replaced.authorities) shared.clear();
  sharedUnder = replaced.authorities;
  const { DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION } = defaults;
  const key = JSON.stringify([
    CONTEXT_OPTIONS.map((name) => contentsOf(options[name])),
    [DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION],
  ]);
  const context = shared.get(key) ?? createSecureContext(options);
  shared.delete(key);
  shared.set(key, context);
  if (shared.size > MAX_SHARED_CONTEXTS) shared.delete(shared.keys().next().value!);
  return context;
}
