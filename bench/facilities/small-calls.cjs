'use strict';
// Calls that programs make in passing, some of them once per request.
const assert = require('node:assert');
const { tracingChannel } = require('node:diagnostics_channel');
const { validateHeaderValue } = require('node:http');
const net = require('node:net');
const os = require('node:os');
const url = require('node:url');
const v8 = require('node:v8');
const { repeat } = require('../harness/repeat.cjs');

const flat = (text) => Buffer.from(text).toString();
const addresses = Array.from({ length: 4096 }, (_, i) => flat(`10.${i >> 4}.${i & 15}.77`));
const links = addresses.map((address) => flat(`https://example.com/hosts/${address}?page=1`));
const urls = links.map((link) => new URL(link));
const blocked = new net.BlockList();
blocked.addSubnet('10.0.0.0', 8);

const channel = tracingChannel('bench');
const one = () => 1;
const kept = { signal: null };

function abort() {
  const controller = new AbortController();
  controller.abort();
  return controller.signal.aborted;
}

module.exports = {
  'require of a loaded file': repeat(repeat, () => require('../harness/repeat.cjs').repeat),
  'assert.strictEqual': repeat(undefined, (i) => assert.strictEqual(i, i)),
  'new Headers': repeat(true, (i) => new Headers({ 'x-real-ip': addresses[i & 4095] }).has('x-real-ip')),
  'AbortController, aborted': repeat(true, abort),
  'AbortController, its signal': repeat(false, () => (kept.signal = new AbortController().signal).aborted),
  'FormData append': repeat(undefined, (i) => new FormData().append('address', addresses[i & 4095])),
  'tracing channel, idle': repeat(1, () => channel.traceSync(one, {})),
  validateHeaderValue: repeat(undefined, (i) => validateHeaderValue('x-real-ip', addresses[i & 4095])),
  urlToHttpOptions: repeat('example.com', (i) => url.urlToHttpOptions(urls[i & 4095]).hostname),
  btoa: repeat(true, (i) => btoa(addresses[i & 4095]).startsWith('MTAu')),
  'net.isIP': repeat(4, (i) => net.isIP(addresses[i & 4095])),
  'BlockList check': repeat(true, (i) => blocked.check(addresses[i & 4095])),
  'URL origin': repeat(19, (i) => urls[i & 4095].origin.length),
  'URL.canParse': repeat(true, (i) => URL.canParse(links[i & 4095])),
  'url.resolve': repeat('https://example.com/up', (i) => url.resolve(links[i & 4095], '../up')),
  'os.hostname': repeat(os.hostname(), () => os.hostname()),
  'os.availableParallelism': repeat(true, () => os.availableParallelism() > 0),
  'process.resourceUsage': repeat(true, () => process.resourceUsage().maxRSS > 0),
  'v8.getHeapStatistics': repeat(true, () => v8.getHeapStatistics().used_heap_size > 0),
};
