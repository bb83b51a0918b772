import { parentPort } from 'node:worker_threads';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { abridge, formatBytes } from '../base/text.ts';
import type { ParseReply, ParseRequest } from './documents.ts';
import { formats } from './formats/index.ts';

async function parse({ format, bytes, text }: ParseRequest): Promise<ParseReply> {
  try {
    const reader = formats.find(({ name }) => name === format)!;
    if (text !== undefined) return { bytes: await reader.rewrite!(bytes, text) };
    const pages: string[] = [];
    let size = 0;
    for await (const { text: page } of reader.pages!(bytes, { formulas: false, note() {} })) {
      size += Buffer.byteLength(page);
      if (size > limits.documentTextBytes)
        throw new ScopeError(
          'limit_exceeded',
          `The document has over ${formatBytes(limits.documentTextBytes)} of text. Split it first.`,
        );
      pages.push(page.toWellFormed());
    }
    return { pages };
  } catch (error) {
    if (error instanceof ScopeError) return { code: error.code, message: error.message };
    const { name, message } = error as Error;
    const cause =
      name === 'PasswordException' ? 'it has a password' : `it is damaged or encrypted (${abridge(message, 100)})`;
    return {
      code: 'operation_not_supported',
      message: `No text can be taken from this ${format}: ${cause}. Ask the user for another copy.`,
    };
  }
}

parentPort!.on(
  'message',
  (request: ParseRequest) => void parse(request).then((reply) => parentPort!.postMessage(reply)),
);
