import * as native from 'binding:os';
import { FastBuffer } from './internal/buffer/buffer.ts';
import { normalizeEncoding } from './internal/buffer/encodings.ts';
import { checkInt32, checkInteger } from './internal/check.ts';
import type { SystemError } from './internal/errors/system.ts';
import { genericSystemReport } from './internal/errors/system-report.ts';
import { constants } from './internal/os/constants.ts';
import { process } from './internal/process/process.ts';

/** Runs `call`, and reports a failure under the name that Node gives it. */
function reportingAs<T>(syscall: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { errno } = error as SystemError;
    throw errno === undefined ? error : genericSystemReport(errno, syscall);
  }
}

let known: ReturnType<typeof native.identification> | undefined;
/** Of these, only the host's name can change. */
const identification = () => (known ??= native.identification());

/** Each of these functions also converts to its value, as in `${os.hostname}`. */
const facts = {
  arch: () => process.arch,
  availableParallelism: () => native.availableParallelism(),
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 'LE' : 'BE'),
  freemem: () => native.freeMemory(),
  homedir: () => process.env.HOME ?? reportingAs('uv_os_homedir', native.currentUser)[3],
  hostname: () => native.hostname(),
  machine: () => identification().machine,
  platform: () => process.platform,
  release: () => identification().release,
  totalmem: () => native.totalMemory(),
  type: () => identification().system,
  uptime: () => native.uptime(),
  version: () => identification().version,

  tmpdir(): string {
    const { TMPDIR, TMP, TEMP } = process.env;
    const folder = TMPDIR || TMP || TEMP || '/tmp';
    return folder.length > 1 && folder.endsWith('/') ? folder.slice(0, -1) : folder;
  },
};
for (const fact of Object.values(facts)) Object.assign(fact, { [Symbol.toPrimitive]: () => fact() });

function cpus() {
  return native.cpus().map(([model, speed, user, nice, sys, idle, irq]) => ({
    model,
    speed,
    times: { user, nice, sys, idle, irq },
  }));
}

function networkInterfaces(): Record<string, object[]> {
  const byName = new Map<string, object[]>();
  for (const entry of reportingAs('uv_interface_addresses', native.interfaceAddresses)) {
    const { name, address, netmask, mac, ipv6 } = entry;
    if (!byName.has(name)) byName.set(name, []);
    byName.get(name)!.push({
      address,
      netmask,
      family: ipv6 ? 'IPv6' : 'IPv4',
      mac,
      internal: entry.loopback,
      cidr: `${address}/${entry.prefixLength}`,
      ...(ipv6 && { scopeid: entry.scopeId }),
    });
  }
  return Object.fromEntries(byName);
}

function decode(field: number | ArrayBuffer, encoding: BufferEncoding | 'buffer') {
  if (typeof field === 'number') return field;
  return encoding === 'buffer' ? new FastBuffer(field) : new FastBuffer(field).toString(encoding);
}

function userInfo(options?: { encoding?: string } | null) {
  const encoding =
    options?.encoding === 'buffer' ? 'buffer' : (normalizeEncoding(options?.encoding) ?? 'utf8');
  const [uid, gid, username, homedir, shell] = reportingAs('uv_os_get_passwd', () =>
    encoding === 'utf8'
      ? native.currentUser()
      : native.currentUserBytes().map((each) => decode(each, encoding)),
  );
  return Object.setPrototypeOf({ uid, gid, username, homedir, shell }, null);
}

function getPriority(pid: unknown = 0): number {
  checkInt32(pid, 'pid');
  return reportingAs('uv_os_getpriority', () => native.getPriority(pid));
}

function setPriority(pid: unknown, priority?: unknown): void {
  if (priority === undefined) [pid, priority] = [0, pid];
  checkInt32(pid, 'pid');
  checkInteger(priority, 'priority', constants.priority.PRIORITY_HIGHEST, constants.priority.PRIORITY_LOW);
  reportingAs('uv_os_setpriority', native.setPriority.bind(null, pid, priority));
}

const os = {
  ...facts,
  cpus,
  getPriority,
  loadavg: () => native.loadAverage(),
  networkInterfaces,
  setPriority,
  userInfo,
  constants,
  EOL: '\n',
  devNull: '/dev/null',
};

export default Object.defineProperties(os, {
  constants: { writable: false, configurable: false },
  EOL: { writable: false },
  devNull: { writable: false },
});
