// SubtleCrypto.supports.
import { supportsKeyType } from 'binding:keys';
import { derivedLength, deriver, type Identifier, importer, normalize, WHERE } from './algorithms.ts';
import { identifier } from './idl.ts';
import { generatorFor } from './keys.ts';

/** Throws where the operation would throw for these parameters. `extra` is a length or a key's algorithm. */
export function isSupported(operation: string, algorithm: Identifier, extra: unknown): boolean {
  const hasExtra = (use: string) => extra === null || isSupported(use, identifier(extra, WHERE), null);
  const [, scheme] = normalize(algorithm, (found) => found);
  if (scheme.pair && !supportsKeyType(scheme.pair.type)) return false;
  switch (operation) {
    case 'encrypt':
    case 'decrypt':
    case 'sign':
    case 'verify':
    case 'digest':
      return Boolean(normalize<unknown>(algorithm, (_, ...params) => scheme[operation]?.(...params)));
    case 'generateKey':
      return Boolean(normalize(algorithm, generatorFor));
    case 'importKey':
      return Boolean(importer(algorithm));
    case 'exportKey':
      return Boolean(scheme.pair ?? scheme.secret?.jwkUse);
    case 'getPublicKey':
      return Boolean(scheme.pair);
    case 'deriveBits':
      // Only an agreement has a length of its own, and bits that are not whole bytes.
      return deriver(algorithm) && (Boolean(scheme.pair) || (typeof extra === 'number' && extra % 8 === 0));
    case 'deriveKey':
      return (
        hasExtra('importKey') && isSupported('deriveBits', algorithm, derivedLength(identifier(extra, WHERE)))
      );
    case 'wrapKey':
      return (Boolean(scheme.wrapKey) || isSupported('encrypt', algorithm, null)) && hasExtra('exportKey');
    case 'unwrapKey':
      return (Boolean(scheme.unwrapKey) || isSupported('decrypt', algorithm, null)) && hasExtra('importKey');
    case 'encapsulateBits':
    case 'decapsulateBits':
      return Boolean(scheme.encapsulates);
    case 'encapsulateKey':
    case 'decapsulateKey':
      return Boolean(scheme.encapsulates) && hasExtra('importKey');
    default:
      return false;
  }
}
