'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { test, seeded } = require('../harness.cjs');

const forms = {
  sync: async (name, ...args) => fs[`${name}Sync`](...args),
  callback: async (name, ...args) => promisify(fs[name])(...args),
  promise: (name, ...args) => fs.promises[name](...args),
};

for (const [form, call] of Object.entries(forms)) {
  test(`${form}: what is written is read back, at sizes around each threshold`, async (t) => {
    const file = `${t.tempDir()}/data`;
    const random = seeded(7);
    for (const size of [0, 1, 4096, 65537, 262144, 262145, 600_000]) {
      const data = Buffer.alloc(size).map(() => random(256));
      await call('writeFile', file, data);
      assert.deepEqual(await call('readFile', file), data);
      assert.equal(await call('readFile', file, 'utf8'), data.toString());
      assert.equal((await call('stat', file)).size, size);
    }
  });

  test(`${form}: text keeps its BOM, line ends and encoding`, async (t) => {
    const file = pathToFileURL(`${t.tempDir()}/naïve #1?.txt`);
    await call('writeFile', file, '\ufeffé\r\n');
    await call('appendFile', file, 'f09f8c8d', 'hex');
    assert.equal(await call('readFile', file, 'utf8'), '\ufeffé\r\n🌍');
    assert.equal(await call('readFile', file, { encoding: 'base64' }), '77u/w6kNCvCfjI0=');
  });

  test(`${form}: names need not be UTF-8`, async (t) => {
    const dir = t.tempDir();
    const name = Buffer.from([0x61, 0xff, 0xfe]);
    const path = Buffer.concat([Buffer.from(`${dir}/`), name]);
    await call('symlink', name, path);
    assert.deepEqual(await call('readdir', dir, 'buffer'), [name]);
    assert.deepEqual(await call('readdir', dir), ['a\ufffd\ufffd']);
    assert.deepEqual(await call('readlink', path, 'buffer'), name);
    await call('unlink', path);
  });

  test(`${form}: errors carry Node's fields`, async (t) => {
    const dir = t.tempDir();
    const [path, dest] = [`${dir}/a`, `${dir}/b`];
    const message = `ENOENT: no such file or directory, rename '${path}' -> '${dest}'`;
    await assert.rejects(call('rename', path, dest), { message, errno: -2, syscall: 'rename', path, dest });
    for (let round = 0; round < 2; round++) {
      await assert.rejects(call('readFile', path), { code: 'ENOENT', syscall: 'open', path });
      await assert.rejects(call('lstat', path), { code: 'ENOENT', syscall: 'lstat', path });
    }
    await assert.rejects(call('readFile', dir), { code: 'EISDIR', syscall: 'read' });
    await assert.rejects(call('writeFile', '/dev/full', 'x'), { code: 'ENOSPC', syscall: 'write' });
    await assert.rejects(call('stat', 'a\0b'), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.equal(fs.existsSync('/\0b'), false);
    await assert.rejects(call('rm', dir), { code: 'ERR_FS_EISDIR' });
  });

  test(`${form}: trees are made, copied through a filter, listed and removed`, async (t) => {
    const dir = t.tempDir();
    assert.equal(await call('mkdir', `${dir}/from/a/b`, { recursive: true }), `${dir}/from`);
    for (const name of ['a/b/kept', 'a/dropped']) fs.writeFileSync(`${dir}/from/${name}`, name);
    await call('cp', `${dir}/from`, `${dir}/to`, {
      recursive: true,
      filter: (from) => !from.endsWith('dropped'),
    });
    assert.deepEqual(await call('readdir', `${dir}/to`, { recursive: true }), ['a', 'a/b', 'a/b/kept']);
    const entries = await call('readdir', `${dir}/to`, { recursive: true, withFileTypes: true });
    assert.deepEqual(
      entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => [parentPath, name]),
      [[`${dir}/to/a/b`, 'kept']],
    );
    await call('rm', `${dir}/to`, { recursive: true });
    assert.deepEqual(await call('readdir', dir), ['from']);
  });

  test(`${form}: times survive utimes and stat`, async (t) => {
    const dir = t.tempDir();
    for (const time of [new Date(1_700_000_000_123), new Date(-5000), new Date(2 ** 32 * 1000)]) {
      await call('utimes', dir, time, time);
      assert.deepEqual((await call('stat', dir)).mtime, time);
    }
    await call('utimes', dir, 1, 2.5);
    assert.equal((await call('stat', dir, { bigint: true })).mtimeNs, 2_500_000_000n);
    await call('utimes', dir, 3, new Date(Number.NaN));
    assert.equal((await call('stat', dir)).mtimeMs, 2500, 'an invalid date leaves the time alone');
  });

  test(`${form}: a file too long for one buffer is refused at once`, async (t) => {
    const file = `${t.tempDir()}/sparse`;
    fs.writeFileSync(file, '');
    await call('truncate', file, 5 * 2 ** 30);
    const message = 'File size (5368709120) is greater than 2 GiB';
    await assert.rejects(call('readFile', file), { code: 'ERR_FS_FILE_TOO_LARGE', message });
  });
}

test('positions beyond 4 GiB work in handles and streams', async (t) => {
  const file = `${t.tempDir()}/sparse`;
  const far = 5 * 2 ** 30;
  const handle = await fs.promises.open(file, 'w+');
  await handle.write('end', far);
  const { buffer } = await handle.read(Buffer.alloc(3), 0, 3, BigInt(far));
  await handle.close();
  assert.equal(String(buffer), 'end');
  assert.equal((await fs.createReadStream(file, { start: far + 1 }).toArray()).join(), 'nd');
});

test('many stats at once each get their own answer', async (t) => {
  const dir = t.tempDir();
  const sizes = Array.from({ length: 200 }, (_, size) => size);
  for (const size of sizes) fs.writeFileSync(`${dir}/${size}`, 'x'.repeat(size));
  const stats = await Promise.all(sizes.map((size) => fs.promises.stat(`${dir}/${size}`)));
  assert.deepEqual(
    stats.map(({ size }) => size),
    sizes,
  );
});

test('an aborted write leaves the file alone', async (t) => {
  const file = `${t.tempDir()}/kept`;
  fs.writeFileSync(file, 'kept');
  const signal = AbortSignal.abort('enough');
  await assert.rejects(fs.promises.writeFile(file, 'new', { signal }), {
    name: 'AbortError',
    cause: 'enough',
  });
  await assert.rejects(fs.promises.readFile(file, { signal }), { name: 'AbortError' });
  assert.equal(fs.readFileSync(file, 'utf8'), 'kept');
});

test('a signal stops only the asynchronous forms', async (t) => {
  const file = `${t.tempDir()}/data`;
  const signal = AbortSignal.abort();
  fs.writeFileSync(file, 'kept', { signal });
  assert.equal(fs.readFileSync(file, { encoding: 'utf8', signal }), 'kept');
  assert.equal(fs.statSync(file, { signal }).size, 4);
  await assert.rejects(promisify(fs.fstat)(1, { signal }), { name: 'AbortError' });
});

test('a failing source is reported, and its file closed', async (t) => {
  const file = `${t.tempDir()}/partial`;
  async function* source() {
    yield 'a';
    yield Buffer.from('b');
    throw new Error('broken');
  }
  await assert.rejects(fs.promises.writeFile(file, source()), { message: 'broken' });
  assert.equal(fs.readFileSync(file, 'utf8'), 'ab');
  const open = fs.readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  assert.ok(!open.some((link) => fs.existsSync(link) && fs.readlinkSync(link) === file));
});

test('closing a handle waits for its operations', async (t) => {
  const file = `${t.tempDir()}/data`;
  const handle = await fs.promises.open(file, 'w');
  await Promise.all([handle.writeFile(['a', 'b', 'c']), handle.close()]);
  assert.equal(fs.readFileSync(file, 'utf8'), 'abc');
  await assert.rejects(handle.stat(), { code: 'EBADF' });
});

test('readFile fills a buffer that the caller supplies', (t) => {
  const file = `${t.tempDir()}/data`;
  fs.writeFileSync(file, 'hello');
  const buffer = Buffer.alloc(8, '.');
  assert.equal(String(fs.readFileSync(file, { buffer })), 'hello');
  assert.equal(String(buffer), 'hello...');
  assert.throws(() => fs.readFileSync(file, { buffer: Buffer.alloc(2) }), { code: 'ERR_INVALID_ARG_VALUE' });
});

test('realpath names the component that is missing', (t) => {
  const dir = t.tempDir();
  fs.symlinkSync('.', `${dir}/here`);
  assert.equal(fs.realpathSync(`${dir}/here/here`), dir);
  assert.throws(() => fs.realpathSync(`${dir}/here/no/more`), { syscall: 'lstat', path: `${dir}/no` });
});

test('a blob reads its file lazily, and fails once the file has changed', async (t) => {
  const file = `${t.tempDir()}/data`;
  fs.writeFileSync(file, 'hello world');
  const blob = await fs.openAsBlob(file, { type: 'text/plain' });
  assert.deepEqual([blob.size, blob.type, await blob.slice(6).text()], [11, 'text/plain', 'world']);
  const reader = blob.stream().getReader();
  await reader.read();
  fs.appendFileSync(file, '!');
  await assert.rejects(reader.read(), { name: 'NotReadableError' });
  await assert.rejects(blob.text(), { name: 'NotReadableError' });
});

test('a directory is read entry by entry, recursively', async (t) => {
  const dir = t.tempDir();
  fs.mkdirSync(`${dir}/a/empty`, { recursive: true });
  fs.writeFileSync(`${dir}/a/f`, '');
  const opened = await fs.promises.opendir(dir, { recursive: true });
  const paths = await Array.fromAsync(opened, ({ parentPath, name }) => `${parentPath}/${name}`);
  assert.deepEqual(paths.sort(), [`${dir}/a`, `${dir}/a/empty`, `${dir}/a/f`]);
  assert.throws(() => opened.readSync(), { code: 'ERR_DIR_CLOSED' });
});
