// Failures of system calls, in the shapes that Node gives them. `errno` is negative throughout.
import { systemErrors } from './errno-table.ts';

export interface SystemError extends Error {
  errno: number;
  code: string;
  syscall: string;
  path?: string;
  dest?: string;
  address?: string;
  port?: number;
}

export function errnoName(errno: number): string {
  return systemErrors.get(errno)?.[0] ?? `Unknown system error ${errno}`;
}

export function errnoMessage(errno: number): string {
  return systemErrors.get(errno)?.[1] ?? `Unknown system error ${errno}`;
}

/** The negative errno that a name such as 'ENOENT' stands for. */
export function errnoNamed(name: string): number {
  for (const [errno, [known]] of systemErrors) if (known === name) return errno;
  throw new Error(`No system error is named ${name}`);
}

function create(message: string, errno: number, syscall: string): SystemError {
  const error = new Error(message) as SystemError;
  error.errno = errno;
  error.code = errnoName(errno);
  error.syscall = syscall;
  return error;
}

/** "ENOENT: no such file or directory, rename 'a' -> 'b'" */
export function systemError(errno: number, syscall: string, path?: string, dest?: string): SystemError {
  const from = path === undefined ? '' : ` '${path}'`;
  const to = dest === undefined ? '' : ` -> '${dest}'`;
  const error = create(`${errnoName(errno)}: ${errnoMessage(errno)}, ${syscall}${from}${to}`, errno, syscall);
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  return error;
}

/** "read ECONNRESET", followed by `detail` if there is one. */
export function terseSystemError(errno: number, syscall: string, detail?: string): SystemError {
  return create(`${syscall} ${errnoName(errno)}${detail ? ` ${detail}` : ''}`, errno, syscall);
}
