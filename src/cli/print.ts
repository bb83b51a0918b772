import { withoutEscapes } from '../base/text.ts';

/** Prints for a person or a pipe. A terminal gets no control characters; a pipe gets the text as it is. */
export function print(text: string): void {
  const ended = text === '' || text.endsWith('\n') ? text : `${text}\n`;
  process.stdout.write(process.stdout.isTTY ? withoutEscapes(ended) : ended);
}

/** Tells the user, on stderr: stdout belongs to the protocol. */
export function warn(message: string): void {
  process.stderr.write(`scopefs: ${withoutEscapes(message)}\n`);
}
