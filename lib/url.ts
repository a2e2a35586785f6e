import { toUnicode } from 'binding:url';
import { callableClass } from './internal/callable-class.ts';
import { checkObject } from './internal/check.ts';
import { ERR_INVALID_ARG_TYPE } from './internal/errors/common.ts';
import { defineLazy, lazy } from './internal/lazy.ts';
import { emitWarning } from './internal/process/warning.ts';
import { domainToASCII, domainToUnicode } from './internal/url/domain.ts';
import { fileURLToPath, fileURLToPathBuffer, pathToFileURL } from './internal/url/file-url.ts';
import { urlToHttpOptions } from './internal/url/http-options.ts';
import { formatFields, parseInto, splitHost, type UrlFields } from './internal/url/legacy-parse.ts';
import { applyReference } from './internal/url/legacy-resolve.ts';
import { URL, URLSearchParams } from './internal/url/url.ts';
import { calledFromPackage } from './internal/util/call-sites.ts';

const patterns = lazy(() => import('./internal/url/pattern.ts'));

export interface UrlMembers extends UrlFields {}
export class UrlMembers {
  parse(url: string, parseQueryString?: boolean, slashesDenoteHost?: boolean): this {
    parseInto(this, url, Boolean(parseQueryString), Boolean(slashesDenoteHost));
    return this;
  }

  format(): string {
    return formatFields(this);
  }

  resolve(relative: string | UrlMembers): string {
    return this.resolveObject(relative).href!;
  }

  resolveObject(relative: string | UrlMembers): UrlMembers {
    return resolveInPlace(Object.assign(new Url(), this), relative);
  }

  parseHost(): void {
    splitHost(this);
  }
}

const Url = callableClass(UrlMembers, function Url(this: UrlMembers): void {
  this.protocol = null;
  this.slashes = null;
  this.auth = null;
  this.host = null;
  this.port = null;
  this.hostname = null;
  this.hash = null;
  this.search = null;
  this.query = null;
  this.pathname = null;
  this.path = null;
  this.href = null;
});

function toUrl(
  url: string | UrlMembers,
  parseQueryString?: boolean,
  slashesDenoteHost?: boolean,
): UrlMembers {
  return url instanceof UrlMembers ? url : new Url().parse(url, parseQueryString, slashesDenoteHost);
}

function resolveInPlace(base: UrlMembers, relative: string | UrlMembers): UrlMembers {
  applyReference(base, toUrl(relative, false, true));
  base.href = base.format();
  return base;
}

function resolved(source: string | UrlMembers, relative: string | UrlMembers): UrlMembers {
  return source instanceof UrlMembers
    ? source.resolveObject(relative)
    : resolveInPlace(toUrl(source, false, true), relative);
}

// Only an application's own calls get the warning. Looking at the stack costs far more than parsing, so a server
// whose packages parse every request stops looking after a while.
let callersToCheck = 20;

function warnOfDeprecation(): void {
  if (calledFromPackage()) return;
  callersToCheck = 0;
  emitWarning(
    '`url.parse()` behavior is not standardized and prone to errors that have security implications. Use the WHATWG URL API instead. CVEs are not issued for `url.parse()` vulnerabilities.',
    'DeprecationWarning',
    'DEP0169',
  );
}

function parse(
  url: string | UrlMembers,
  parseQueryString?: boolean,
  slashesDenoteHost?: boolean,
): UrlMembers {
  if (callersToCheck > 0 && callersToCheck--) warnOfDeprecation();
  return toUrl(url, parseQueryString, slashesDenoteHost);
}

function formatURL(url: URL, options: Record<string, unknown> | undefined): string {
  if (!options) return url.href;
  checkObject(options, 'options');
  const copy = new URL(url);
  if (!(options.fragment ?? true)) copy.hash = '';
  if (!(options.search ?? true)) copy.search = '';
  if (!(options.auth ?? true)) copy.username = copy.password = '';
  const { href, hostname } = copy;
  if (!options.unicode || hostname === '') return href;
  const hostAt = copy.username || copy.password ? href.indexOf('@') + 1 : href.indexOf('//') + 2;
  return href.slice(0, hostAt) + toUnicode(hostname) + href.slice(hostAt + hostname.length);
}

function format(urlObject: unknown, options?: Record<string, unknown>): string {
  if (typeof urlObject === 'string') return toUrl(urlObject).format();
  if (typeof urlObject !== 'object' || urlObject === null)
    throw ERR_INVALID_ARG_TYPE('urlObject', ['Object', 'string'], urlObject);
  return urlObject instanceof URL ? formatURL(urlObject, options) : formatFields(urlObject as UrlFields);
}

const url = {
  Url,
  parse,
  resolve: (source: string, relative: string) => resolved(source, relative).href!,
  resolveObject: (source: string, relative: string) => (source ? resolved(source, relative) : relative),
  format,
  URL,
  URLSearchParams,
  domainToASCII,
  domainToUnicode,
  pathToFileURL,
  fileURLToPath,
  fileURLToPathBuffer,
  urlToHttpOptions,
};
defineLazy(url, 'URLPattern', () => patterns().URLPattern);

export default url;
