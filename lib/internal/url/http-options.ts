import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import type { URL } from './url.ts';

export interface HttpOptions {
  protocol: string;
  hostname: string;
  hash: string;
  search: string;
  pathname: string;
  path: string;
  href: string;
  port?: number;
  auth?: string;
}

/** V8 leaves room in a class's objects for more properties than in `{}`. */
class Roomy {}

/** A URL as the options that http.request takes. Properties that a program added to it carry over. */
export function urlToHttpOptions(url: URL): HttpOptions {
  if (Object(url) !== url) throw ERR_INVALID_ARG_TYPE('url', 'Object', url);
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  // Object.create(null) would give a dictionary, which is several times slower to fill.
  const options: HttpOptions = Object.assign(Object.setPrototypeOf(new Roomy(), null), url);
  options.protocol = protocol;
  options.hostname = hostname?.startsWith('[') ? hostname.slice(1, -1) : hostname;
  options.hash = hash;
  options.search = search;
  options.pathname = pathname;
  options.path = (pathname || '') + (search || '');
  options.href = href;
  if (port !== '') options.port = Number(port);
  if (username || password) options.auth = [username, password].map(decodeURIComponent).join(':');
  return options;
}
