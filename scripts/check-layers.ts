// Fails if a C++ file includes a header from a layer above its own, or if the engine includes V8.
import fs from 'node:fs';
import path from 'node:path';

// Lowest first. Areas on one line may use each other.
const LAYERS = [
  ['backend'],
  ['core', 'text'],
  ['net', 'fs', 'os', 'process', 'crypto', 'compress', 'url'],
  ['dns', 'tls'],
  ['async'],
  ['flow'],
  ['http', 'http2', 'websocket'],
  ['web', 'pg'],
  ['runtime'],
];

// Plain value types, which have no loop in them and which the backends need too.
const BELOW_ALL = /^eddy\/core\/(?:assert|bytes|channel_client|error|fd|function|list|readiness|result)\.h$/;

const root = path.dirname(import.meta.dirname);
const areaOf = (file: string) => file.replace(/^(?:include\/eddy|eddy|src)\//, '').split('/')[0];
const rankOf = (file: string) => LAYERS.findIndex((layer) => layer.includes(areaOf(file)));

function* problemsIn(file: string): Generator<string> {
  if (rankOf(file) < 0) yield 'is in no layer: add its folder to scripts/check-layers.ts';
  for (const [, quote, header] of fs
    .readFileSync(path.join(root, file), 'utf8')
    .matchAll(/^#include ([<"])(.*?)[>"]/gm)) {
    const isOurs = quote === '"' || header.startsWith('eddy/');
    if (isOurs && rankOf(header) > rankOf(file) && !BELOW_ALL.test(header))
      yield `includes ${header}, from a higher layer`;
    if (quote === '"' && file.startsWith('include/')) yield `is public, and includes the private ${header}`;
    if (/^(?:v8|libplatform)/.test(header) && areaOf(file) !== 'runtime')
      yield `is in the engine, and includes ${header}`;
    const isNodeApi = header === 'node_api.h' && file.startsWith('src/runtime/napi/');
    if (/^(?:node|uv)[._]/.test(header) && !isNodeApi) yield `includes ${header}, which is Node's`;
  }
}

for (const file of fs.globSync('{include,src}/**/*.{h,cc}', { cwd: root })) {
  for (const problem of problemsIn(file)) {
    console.error(`${file} ${problem}`);
    process.exitCode = 1;
  }
}
