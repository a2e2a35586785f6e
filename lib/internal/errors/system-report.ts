// Node's SystemError: a failed call whose details are in `info`.
import { withCode } from './define.ts';
import { errnoMessage, errnoName } from './system.ts';

class SystemError extends Error {}
Object.defineProperty(SystemError.prototype, 'name', {
  value: 'SystemError',
  writable: true,
  configurable: true,
});

/** "TTY initialization failed: uv_tty_init returned EINVAL (invalid argument)" */
export function systemReport(
  code: string,
  summary: string,
  errno: number,
  syscall: string,
  details?: { code: string; message: string; path: string },
): Error {
  const info = { errno, code: errnoName(errno), message: errnoMessage(errno), syscall, ...details };
  const subject = details ? ` ${details.path}` : '';
  const error = new SystemError(`${summary}: ${syscall} returned ${info.code} (${info.message})${subject}`);
  return Object.assign(withCode(error, code), { info, errno, syscall }, details && { path: details.path });
}

/** For a failure that has no code of its own. */
export function genericSystemReport(errno: number, syscall: string): Error {
  return systemReport('ERR_SYSTEM_ERROR', 'A system error occurred', errno, syscall);
}
