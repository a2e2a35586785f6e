// fetch, WebSocket and their classes come from undici, as Node's do. A program's own copy of the package
// shares the global dispatcher with this one, through a symbol on globalThis.
import undici from 'undici/index-fetch.js';
import { globalProxyEnv } from '../http/proxy.ts';
import { expectMarks } from '../web/cloneable.ts';
import { MessageEvent } from '../web/message-event.ts';

// So that a WebSocket's messages are instances of the global class.
Object.setPrototypeOf(undici.MessageEvent.prototype, MessageEvent.prototype);

for (const { prototype } of [undici.FormData, undici.Headers, undici.Request, undici.Response])
  expectMarks(prototype);

if (globalProxyEnv()) undici.setGlobalDispatcher(new undici.EnvHttpProxyAgent());

export default undici;
