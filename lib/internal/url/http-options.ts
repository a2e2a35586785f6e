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

/** A URL as the options that http.request takes. Properties that a program added to it carry over. */
export function urlToHttpOptions(url: URL): HttpOptions {
  if (Object(url) !== url) throw ERR_INVALID_ARG_TYPE('url', 'Object', url);
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const options: HttpOptions & { __proto__?: null } = {
    __proto__: null,
    ...url,
    protocol,
    hostname: hostname?.startsWith('[') ? hostname.slice(1, -1) : hostname,
    hash,
    search,
    pathname,
    path: (pathname || '') + (search || ''),
    href,
  };
  if (port !== '') options.port = Number(port);
  if (username || password) options.auth = [username, password].map(decodeURIComponent).join(':');
  return options;
}
