import { setErrorFactory } from 'binding:fs';
import { defineError } from '../errors/define.ts';
import { errnoNamed, systemError } from '../errors/system.ts';
import { systemReport } from '../errors/system-report.ts';

export const ERR_DIR_CLOSED = defineError('ERR_DIR_CLOSED', Error, 'Directory handle was closed');
export const ERR_DIR_CONCURRENT_OPERATION = defineError(
  'ERR_DIR_CONCURRENT_OPERATION',
  Error,
  'Cannot do synchronous work on directory handle with concurrent asynchronous operations',
);
export const ERR_FS_FILE_TOO_LARGE = defineError(
  'ERR_FS_FILE_TOO_LARGE',
  RangeError,
  (size: number) => `File size (${size}) is greater than 2 GiB`,
);

/** An operation that Eddy itself refused. As in Node, its errno is positive. */
function refusal(
  code: string,
  summary: string,
  name: string,
  syscall: string,
  message: string,
  path: string,
) {
  return systemReport(code, summary, -errnoNamed(name), syscall, { code: name, message, path });
}

function copyRefusal(reason: number, from: string, to: string): Error {
  const invalid = ['EINVAL', 'Invalid src or dest', 'EINVAL'];
  // In the order of the engine's CopyRefusal.
  const [suffix, summary, name, message] = [
    [...invalid, 'src and dest cannot be the same'],
    [...invalid, `cannot copy ${from} to a subdirectory of self ${to}`],
    [
      'SYMLINK_TO_SUBDIRECTORY',
      'Cannot overwrite symlink in subdirectory of self',
      'EINVAL',
      `cannot overwrite ${to} with ${from}`,
    ],
    [
      'DIR_TO_NON_DIR',
      'Cannot overwrite non-directory with directory',
      'EISDIR',
      `cannot overwrite non-directory ${to} with directory ${from}`,
    ],
    [
      'NON_DIR_TO_DIR',
      'Cannot overwrite directory with non-directory',
      'ENOTDIR',
      `cannot overwrite directory ${to} with non-directory ${from}`,
    ],
    ['', 'Path is a directory', 'EISDIR', `${from} is a directory (not copied)`],
    ['EEXIST', 'Target already exists', 'EEXIST', `${to} already exists`],
    ['SOCKET', 'Cannot copy a socket file', 'EINVAL', `cannot copy a socket file: ${to}`],
    ['FIFO_PIPE', 'Cannot copy a FIFO pipe', 'EINVAL', `cannot copy a FIFO pipe: ${to}`],
  ][reason - 1];
  return refusal(
    suffix ? `ERR_FS_CP_${suffix}` : 'ERR_FS_EISDIR',
    summary,
    name,
    'cp',
    message,
    suffix ? to : from,
  );
}

setErrorFactory((category, code, syscall, path, dest, size) => {
  if (category === 'copy') return copyRefusal(code, path!, dest!);
  if (size > 0) return ERR_FS_FILE_TOO_LARGE(size);
  if (syscall === 'rm')
    return refusal('ERR_FS_EISDIR', 'Path is a directory', 'EISDIR', 'rm', 'is a directory', path!);
  const error = systemError(-code, syscall, path, dest);
  return syscall === 'watch' ? Object.assign(error, { filename: path }) : error;
});
