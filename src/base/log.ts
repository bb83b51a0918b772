import { withoutEscapes } from './text.ts';

/** Tells the user, on stderr: stdout belongs to the protocol. */
export function warn(message: string): void {
  process.stderr.write(`scopefs: ${withoutEscapes(message)}\n`);
}
