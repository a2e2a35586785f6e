import * as native from 'binding:zlib';
import { checkUint32 } from './internal/check.ts';
import { dictionary } from './internal/dictionary.ts';
import { ERR_INVALID_ARG_TYPE, unbuilt } from './internal/errors/common.ts';
import { deprecate } from './internal/util/deprecate.ts';
import { codes, constants } from './internal/zlib/constants.ts';
import { Zlib } from './internal/zlib/deflate-stream.ts';
import { callbackForm, syncForm } from './internal/zlib/one-shot.ts';
import type { Mode, Options } from './internal/zlib/options.ts';
import { ZlibBase } from './internal/zlib/stream.ts';

/** For each format, the names of its compressor and its decompressor. */
const FORMATS = [
  [native.ZLIB, 'Deflate', 'Inflate'],
  [native.GZIP, 'Gzip', 'Gunzip'],
  [native.RAW_DEFLATE, 'DeflateRaw', 'InflateRaw'],
  [native.ZLIB_OR_GZIP, undefined, 'Unzip'],
  [native.BROTLI, 'BrotliCompress', 'BrotliDecompress'],
  [native.ZSTD, 'ZstdCompress', 'ZstdDecompress'],
] as const;

const ZIP_ARCHIVES = [
  'ZipEntry',
  'ZipFile',
  'ZipBuffer',
  'createZipArchive',
  'createZipArchiveSync',
  'zipFiles',
  'getMaxZipContentSize',
  'setMaxZipContentSize',
];

type Name = NonNullable<(typeof FORMATS)[number][1 | 2]>;
type StreamClass = new (options?: Options) => ZlibBase;
type Members = Record<Name, StreamClass> &
  Record<`create${Name}`, (options?: Options) => ZlibBase> &
  Record<Uncapitalize<Name>, ReturnType<typeof callbackForm>> &
  Record<`${Uncapitalize<Name>}Sync`, ReturnType<typeof syncForm>>;

const named = <F extends object>(name: string, value: F) =>
  Object.defineProperty(value, 'name', { value: name });

function streamClass(name: string, mode: Mode): StreamClass {
  const Parent = mode.format === native.BROTLI || mode.format === native.ZSTD ? ZlibBase : Zlib;
  // The computed key names the function for V8 too, which an inspected instance shows.
  const { [name]: Stream } = {
    [name]: function (this: ZlibBase | undefined, options?: Options | null): unknown {
      if (this instanceof Stream) return Parent.call(this, mode, options || {});
      const advice = `Instantiating ${name} without the 'new' keyword has been deprecated.`;
      return deprecate(() => Reflect.construct(Stream, [options]), advice, 'DEP0184')();
    },
  };
  Object.setPrototypeOf(Stream.prototype, Parent.prototype);
  return Object.setPrototypeOf(Stream, Parent);
}

function addMembers(name: string, mode: Mode): void {
  const Stream = streamClass(name, mode);
  const verb = name[0].toLowerCase() + name.slice(1);
  zlib[name] = Stream;
  zlib[`create${name}`] = named(`create${name}`, function (options?: Options) {
    return new Stream(options);
  });
  zlib[verb] = named(verb, callbackForm(mode, Stream));
  zlib[`${verb}Sync`] = named(`${verb}Sync`, syncForm(mode, Stream));
}

function checksum(name: string, sum: typeof native.crc32) {
  return named(name, (data: unknown, value: unknown = 0): number => {
    if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
      throw ERR_INVALID_ARG_TYPE('data', ['string', 'Buffer', 'TypedArray', 'DataView'], data);
    }
    checkUint32(value, 'value');
    return sum(data, value);
  });
}

const zlib = Object.assign(
  dictionary() as Members & { constants: typeof constants } & Record<string, unknown>,
  {
    crc32: checksum('crc32', native.crc32),
    crc32c: checksum('crc32c', native.crc32c),
  },
);
for (const [format, compressor, decompressor] of FORMATS) {
  if (compressor) addMembers(compressor, { format, compresses: true });
  addMembers(decompressor, { format, compresses: false });
}
for (const name of ZIP_ARCHIVES) zlib[name] = unbuilt(`zlib.${name}`);

Object.defineProperties(zlib, {
  constants: { value: constants, enumerable: true, configurable: true },
  codes: { value: codes, enumerable: true, configurable: true },
});
// Older programs read the constants from the module itself.
for (const name of Object.keys(constants) as (keyof typeof constants)[]) {
  if (!name.startsWith('BROTLI')) Object.defineProperty(zlib, name, { value: constants[name] });
}

export default zlib;
