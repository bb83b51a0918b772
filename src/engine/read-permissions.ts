import { invalidRequest, ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import type { Warn } from '../base/runtime.ts';
import { bomOf } from '../content/codec.ts';
import { parsePermissions, type PermissionsFile } from '../policy/permissions-file.ts';
import { readBytes } from '../system/files.ts';
import { StampedFile } from '../system/stamped-file.ts';

export function readPermissions(file: string): PermissionsFile {
  let bytes: Buffer;
  try {
    bytes = readBytes(file);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw toScopeError(error, `The permissions file ${file}`);
    throw new ScopeError(
      'file_not_found',
      `The permissions file ${file} does not exist. To create it, run: scopefs init DIR --permissions FILE`,
    );
  }
  return parsePermissions(decode(bytes, file), file);
}

/** Gives the file as it is at each call, so that a key stops working when it is removed. Nothing, while it is broken. */
export function followPermissions(file: string, warn: Warn): () => PermissionsFile | undefined {
  const stamped = new StampedFile(file);
  let known: { permissions?: PermissionsFile } | undefined;
  return () => {
    try {
      if (stamped.hasChanged() || !known) (known = {} as NonNullable<typeof known>).permissions = readPermissions(file);
    } catch (error) {
      warn(toScopeError(error).message);
    }
    return known?.permissions;
  };
}

/** Strictly, since a deny rule with a misread letter would match nothing. */
function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder(bomOf(bytes)?.encoding, { fatal: true }).decode(bytes);
  } catch {
    throw invalidRequest(`${file} is not UTF-8, nor UTF-16 with a byte order mark. Save it as UTF-8.`);
  }
}
