import type * as Crypto from 'node:crypto';

/** Loading node:crypto takes milliseconds that a launch can do without. */
export function nodeCrypto(): typeof Crypto {
  return process.getBuiltinModule('node:crypto');
}

/** SHA-256, in hex. */
export function sha256(data: string | Buffer): string {
  return nodeCrypto().hash('sha256', data, 'hex');
}

/** 64 random bits in lower-case hex: short for a model to copy, and safe as a file name. */
export function randomToken(): string {
  return nodeCrypto().randomBytes(8).toString('hex');
}
