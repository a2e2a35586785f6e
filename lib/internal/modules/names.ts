// require() knows a file by its path, and hooks and source maps know it by its URL. Other names pass unchanged.
import { fileURLToPath, pathToFileHref } from '../url/file-url.ts';

export const toUrl = (name: string) => (name.startsWith('/') ? pathToFileHref(name) : name);
export const toName = (url: string) => (url.startsWith('file:') ? fileURLToPath(url) : url);
