import { readFileSync } from 'node:fs';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { bomOf } from '../content/codec.ts';
import { parsePermissions, type PermissionsFile } from '../policy/permissions-file.ts';

export function readPermissions(file: string): PermissionsFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw toScopeError(error, `The permissions file ${file}`);
    throw new ScopeError(
      'file_not_found',
      `The permissions file ${file} does not exist. Start one from permissions.example.json.`,
    );
  }
  return parsePermissions(decode(bytes, file), file);
}

/** Strictly, since a deny rule with a misread letter would match nothing. */
function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder(bomOf(bytes)?.encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new ScopeError(
      'invalid_request',
      `${file} is not UTF-8, nor UTF-16 with a byte order mark. Save it as UTF-8.`,
    );
  }
}
