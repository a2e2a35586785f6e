'use strict';
const assert = require('node:assert/strict');
const { test, run } = require('../harness.cjs');

test('pid and ppid are those of the running process', () => {
  const { stdout, pid } = run(['-p', 'process.pid + " " + process.ppid']);
  assert.equal(stdout, `${pid} ${process.pid}\n`);
});

test('both forms of hrtime read one clock', () => {
  const before = process.hrtime.bigint();
  const [seconds, nanoseconds] = process.hrtime();
  const between = BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds);
  assert(before <= between && between <= process.hrtime.bigint());
  const [, borrowed] = process.hrtime([0, 999_999_999]);
  assert(borrowed >= 0 && borrowed < 1e9);
});

test('CPU time is relative to an earlier reading', () => {
  assert(process.cpuUsage({ user: 1e12, system: 0 }).user < 0);
  assert.throws(() => process.cpuUsage({ user: -1, system: 0 }), { code: 'ERR_INVALID_ARG_VALUE' });
  assert.equal(Object.keys(process.resourceUsage()).length, 16);
});

test('memory usage counts a large buffer', () => {
  const kept = Buffer.alloc(64 << 20, 1);
  const { rss, external, arrayBuffers, heapUsed, heapTotal } = process.memoryUsage();
  assert(Math.min(rss, external, arrayBuffers) >= kept.length);
  assert(heapUsed <= heapTotal);
});

test('umask takes octal text, and reading it changes nothing', () => {
  const before = process.umask('027');
  assert.deepEqual([process.umask(), process.umask(before), process.umask()], [0o27, 0o27, before]);
});

test('the title is what ps shows, and the arguments survive it', () => {
  const script = `process.title = 'worker 1'; fs.readFileSync('/proc/self/cmdline', 'utf8').split('\\0')[0] + process.argv[1]`;
  assert.equal(run(['-p', script, '!']).stdout, 'worker 1!\n');
});

test('an unknown user or group is named in the error', () => {
  assert.throws(() => process.setuid('no such user'), {
    message: 'User identifier does not exist: no such user',
  });
  assert.throws(() => process.setgroups([0, 'no such group']), { code: 'ERR_UNKNOWN_CREDENTIAL' });
  assert(process.getgroups().includes(process.getegid()));
});

test('execve keeps the pid and the output so far', () => {
  const { stdout, pid } = run([
    '-e',
    `console.log('a'); process.execve('/bin/sh', ['sh', '-c', 'echo $$ $B'], { B: 'b' })`,
  ]);
  assert.equal(stdout, `a\n${pid} b\n`);
  assert.throws(() => process.execve('/no/such/program'), { code: 'ENOENT', syscall: 'execve' });
});

test('active resources are those that keep the process running', () => {
  const script = `
    const server = net.createServer().listen('\\0eddy-' + process.pid);
    net.createServer().listen('\\0eddy-' + process.pid + '-2').unref();
    const child = child_process.spawn('true', { stdio: 'ignore' });
    fs.open(process.execPath, () => {});
    setImmediate(() => server.close());
    const handles = process._getActiveHandles();
    [...process.getActiveResourcesInfo().sort(), handles.includes(server), handles.includes(child)].join()`;
  assert.equal(run(['-p', script]).stdout, 'FSReqCallback,Immediate,PipeWrap,ProcessWrap,true,true\n');
});

test('a signal reaches its listener, and kills again once that has gone', () => {
  const { stdout, signal } = run([
    '-e',
    `process.once('SIGUSR2', (...args) => { console.log(...args); process.kill(process.pid, 'SIGUSR2'); });
     process.kill(process.pid, 'SIGUSR2');
     setInterval(() => {}, 1000);`,
  ]);
  assert.deepEqual([stdout, signal], ['SIGUSR2 12\n', 'SIGUSR2']);
});

test('a signal listener does not keep the process running', () => {
  assert.equal(run(['-e', `process.on('SIGINT', () => {})`]).status, 0);
});

test('signals that cannot be caught or do not exist are refused', () => {
  assert.throws(() => process.on('SIGKILL', () => {}), { code: 'EINVAL' });
  assert.throws(() => process.kill(process.pid, 'SIGNONE'), { code: 'ERR_UNKNOWN_SIGNAL' });
  assert.equal(process.kill(`${process.pid}`, 0), true);
});

test('allowedNodeEnvironmentFlags knows each spelling of a flag, and cannot be changed', () => {
  const flags = process.allowedNodeEnvironmentFlags;
  flags.add('--eval').delete('-r');
  flags.clear();
  for (const flag of ['r', '-r', 'trace_warnings', '--stack-trace-limit=100']) assert(flags.has(flag), flag);
  for (const flag of ['--r', '-trace-warnings', '--eval', 7]) assert(!flags.has(flag), flag);
  assert([...flags].includes('--require'));
});

test('process.binding gives the constants', () => {
  assert.equal(process.binding('constants').os.errno.ENOENT, 2);
});

test("a warning whose options have no type is a plain 'Warning', which --no-warnings does not print", () => {
  const script = `process.on('warning', ({ name, code }) => console.log(name, code, process.noProcessWarnings));
    process.emitWarning('careful', { type: null, code: 'C' })`;
  const { stdout, stderr } = run(['--no-warnings', '-e', script]);
  assert.equal(stdout + stderr, 'Warning C true\n');
});
