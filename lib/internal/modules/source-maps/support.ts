// --enable-source-maps: finds the map of each module that is loaded, and applies it to stack traces.

import { checkBoolean, checkObject } from '../../check.ts';
import { setSiteDescriber } from '../../errors/stack.ts';
import { setExcerptMapper } from '../../process/uncaught.ts';
import { URL } from '../../url/url.ts';
import { defaultLoad, sourceText } from '../esm/load.ts';
import { interceptors } from '../interceptors.ts';
import { toName, toUrl } from '../names.ts';
import { parseJsonModule, readSource } from '../source.ts';
import { type Payload, SourceMap } from './source-map.ts';

let support = Object.freeze({
  enabled: false as boolean,
  nodeModules: false as boolean,
  generatedCode: false as boolean,
});

/** By the module's URL: where its map is, until the map is first needed. */
const maps = new Map<string, string | SourceMap | undefined>();

function noteModule(name: string, source: string): void {
  if (!support.nodeModules && name.includes('/node_modules/')) return;
  const comment = source.lastIndexOf('# sourceMappingURL=');
  const reference =
    comment < 2 ? null : /^\/[/*]# sourceMappingURL=([^\s*'"`]+)/.exec(source.slice(comment - 2));
  if (reference) maps.set(toUrl(name), reference[1]);
}

function readMap(moduleUrl: string, reference: string): SourceMap | undefined {
  try {
    const url = new URL(reference, moduleUrl).href;
    const loaded = defaultLoad(url, { format: 'json', conditions: [], importAttributes: { type: 'json' } });
    const payload = parseJsonModule(sourceText(loaded), url) as Payload;
    const base = url.startsWith('data:') ? moduleUrl : url;
    const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, '/') : '';
    const sources = payload.sources?.map((source) => URL.parse(root + source, base)?.href ?? source);
    return new SourceMap({ ...payload, sources, sourceRoot: '' });
  } catch {
    return undefined; // Packages often ship without the maps that they name.
  }
}

export function findSourceMap(name: string): SourceMap | undefined {
  const url = toUrl(name);
  const known = maps.get(url);
  if (typeof known !== 'string') return known;
  const map = readMap(url, known);
  maps.set(url, map);
  return map;
}

/** Positions count from one. */
export function originOf(name: string, line: number, column: number) {
  const map = findSourceMap(name);
  const { originalSource, originalLine = 0, originalColumn = 0 } = map?.findEntry(line - 1, column - 1) ?? {};
  return originalSource === undefined
    ? undefined
    : { map: map!, url: originalSource, line: originalLine + 1, column: originalColumn + 1 };
}

function describeSite(site: NodeJS.CallSite): string {
  const [name, line, column] = [site.getFileName(), site.getLineNumber(), site.getColumnNumber()];
  const origin = name ? originOf(name, line ?? 0, column ?? 0) : undefined;
  if (!origin) return String(site);
  return String(site).replace(
    `${name}:${line}:${column}`,
    () => `${toName(origin.url)}:${origin.line}:${origin.column}`,
  );
}

function mapExcerpt(excerpt: string): string {
  const [, name, line, indent] = /^(.*):(\d+)\n.*\n(\s*)\^/.exec(excerpt) ?? [];
  const origin = name ? originOf(name, Number(line), indent.length + 1) : undefined;
  if (!origin) return excerpt;
  try {
    const { sources, sourcesContent } = origin.map.payload;
    const source = sourcesContent?.[sources!.indexOf(origin.url)] ?? readSource(toName(origin.url));
    const text = source.split(/\r?\n/)[origin.line - 1];
    return `${toName(origin.url)}:${origin.line}\n${text}\n${text.slice(0, origin.column - 1).replace(/[^\t]/g, ' ')}^\n`;
  } catch {
    return excerpt; // The original is not there to be shown.
  }
}

export function getSourceMapsSupport(): typeof support {
  return support;
}

export function setSourceMapsSupport(
  enabled: boolean,
  options: { nodeModules?: boolean; generatedCode?: boolean } = {},
): void {
  checkBoolean(enabled, 'enabled');
  checkObject(options, 'options');
  const { nodeModules = false, generatedCode = false } = options;
  checkBoolean(nodeModules, 'options.nodeModules');
  checkBoolean(generatedCode, 'options.generatedCode');
  support = Object.freeze({ enabled, nodeModules, generatedCode });
  interceptors.compiled = enabled ? noteModule : undefined;
  setSiteDescriber(enabled ? describeSite : String);
  setExcerptMapper(enabled ? mapExcerpt : String);
}
