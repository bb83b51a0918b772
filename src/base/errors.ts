export type ErrorCode =
  | 'invalid_request'
  | 'permission_denied'
  | 'file_not_found'
  | 'resource_not_found'
  | 'already_exists'
  | 'conflict'
  | 'confirmation_required'
  | 'operation_not_supported'
  | 'limit_exceeded'
  | 'rate_limit_exceeded'
  | 'timeout'
  | 'authentication_failed'
  | 'server_error';

/** A failure for the caller to read. Its message names the cause and ends with the next step. */
export class ScopeError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

const withCode = (code: ErrorCode) => (message: string, details?: ScopeError['details']) =>
  new ScopeError(code, message, details);

export const invalidRequest = withCode('invalid_request');
export const notSupported = withCode('operation_not_supported');
export const permissionDenied = withCode('permission_denied');

/** Thrown before anything has changed. The dispatcher asks the user, then runs the call again. */
export class ConfirmationNeeded extends ScopeError {
  constructor(
    readonly question: string,
    readonly howToAllow: string,
  ) {
    super('confirmation_required', `${question} The user has not confirmed this, so nothing was done. ${howToAllow}`);
  }
}

/** `details` are those of the question. A call of several steps says there, as `stands`, what it had done by then. */
export function declined({ stands }: ScopeError['details']): ScopeError {
  const outcome = typeof stands === 'string' ? `it stopped. ${stands}` : 'nothing was changed.';
  return permissionDenied(`The user declined, so ${outcome} Ask them how to go on.`);
}

/** Returns if the user has agreed to this very question, and throws `ConfirmationNeeded` if not. */
export type Confirm = (question: string, howToAllow: string) => void;

/** The errno name of a failed system call, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof ScopeError || !(error instanceof Error)) return undefined;
  return 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

const refusedBySystem =
  'is refused by the operating system. Check the owner and mode of it, of its folder and of what it holds.';
const noSpace = 'could not be written: the disk or quota is full. Free some space and try again.';
const tooManyOpen = 'could not be opened: too many files are open. Try again, or raise `ulimit -n`.';

/** For each errno, a code and what follows the subject of the message. */
export type SystemFailures = Record<string, [ErrorCode, string]>;

const systemFailures: SystemFailures = {
  ENOENT: ['file_not_found', 'does not exist. List its folder to see what does.'],
  ENOTDIR: ['invalid_request', 'has a file where a folder is needed. Check the path.'],
  EISDIR: ['invalid_request', 'is a folder. Name a file in it.'],
  EEXIST: ['already_exists', 'already exists. Choose another name.'],
  ENOTEMPTY: ['conflict', 'was filled by another program at the same moment. Look at it again, and retry.'],
  EACCES: ['permission_denied', refusedBySystem],
  EPERM: ['permission_denied', refusedBySystem],
  EROFS: ['permission_denied', 'is on a read-only file system. Write somewhere else.'],
  EBUSY: ['conflict', 'is in use by another program, or is a mount point. Release it and try again.'],
  ENXIO: ['operation_not_supported', 'is a socket or a device. Name a regular file.'],
  ENOSPC: ['limit_exceeded', noSpace],
  EDQUOT: ['limit_exceeded', noSpace],
  EFBIG: ['limit_exceeded', 'would be larger than the system allows a file to be. Write less.'],
  ENAMETOOLONG: ['invalid_request', 'has a name too long for the file system. Shorten it.'],
  EMFILE: ['limit_exceeded', tooManyOpen],
  ENFILE: ['limit_exceeded', tooManyOpen],
};

/** For `system/platform.ts`, which knows what they mean on this system. */
export function rewordFailures(failures: SystemFailures): void {
  Object.assign(systemFailures, failures);
}

/** Any thrown value as a `ScopeError`. Node's own wording is dropped: it may name a path out of scope. */
export function toScopeError(error: unknown, subject = 'The path'): ScopeError {
  if (error instanceof ScopeError) return error;
  const errno = systemCode(error);
  if (errno === 'MODULE_NOT_FOUND')
    return new ScopeError(
      'server_error',
      'A part of scopefs is missing, as after an upgrade. Ask the user to restart the server.',
    );
  const known = errno === undefined ? undefined : systemFailures[errno];
  if (known) return new ScopeError(known[0], `${subject} ${known[1]}`, { errno });
  const cause = errno ?? (error instanceof Error ? error.message : String(error));
  return new ScopeError('server_error', `Unexpected failure (${cause}). Try again, and report it if it stays.`, {
    errno,
  });
}

/** Nothing, if the action fails because a file does not exist. */
export function unlessMissing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Nothing, if the action fails for any reason. */
export function unlessFailing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
