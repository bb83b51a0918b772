import type { ReadResourceResult } from '@modelcontextprotocol/server';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { formatBytes } from '../base/text.ts';
import { binary, mediaTypeOf, storedFormatOf, wholeText } from '../content/formats/index.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { requireWholeArchive, type ArchiveContext } from '../tools/archives.ts';
import { showEntry } from '../tools/list/item.ts';
import { folderType, resourceAt } from './resource-uri.ts';

type Content = ReadResourceResult['contents'][number];

/** A whole file, as text if it is text. For a folder, the paths in it, one a line. */
export async function readResource(context: ArchiveContext, uri: string): Promise<Content> {
  const { guard } = context;
  const target = resourceAt(guard, uri);
  try {
    return target.stat()?.isDirectory()
      ? { uri, mimeType: folderType, text: folderText(guard, target) }
      : await fileContent(context, uri);
  } catch (error) {
    const { code, message } = error instanceof ScopeError ? error : guard.toScopeError(error, target);
    throw new ScopeError(code === 'file_not_found' ? 'resource_not_found' : code, message, { uri });
  }
}

function folderText(guard: Guard, folder: Listable): string {
  const text = guard
    .filter(folder)
    .children()
    .map(({ name, type }) => `${showEntry(guard, childOf(folder.path, name), type)}\n`)
    .join('');
  checkSize(jsonBytes(text), `The listing of ${guard.show(folder.path)}`, 'list tool, which pages');
  return text;
}

async function fileContent(context: ArchiveContext, uri: string): Promise<Content> {
  const { guard } = context;
  const target = guard.readable(uri);
  const check = (bytes: number): void =>
    checkSize(bytes, guard.show(target.path), 'read tool, which pages; for the bytes, with `encoding`: base64');
  const file = guard.open(target);
  let bytes: Buffer;
  try {
    // UTF-16 can be sent in half its size.
    check(file.size / 2);
    bytes = file.read();
    await requireWholeArchive(context, target, file);
  } finally {
    file.close();
  }
  const text = wholeText(target, bytes);
  check(text === undefined ? Math.ceil(bytes.length / 3) * 4 : jsonBytes(text));
  const mimeType = await mediaTypeOf(target.path, text === undefined ? binary : storedFormatOf(target, bytes));
  return text === undefined ? { uri, mimeType, blob: bytes.toString('base64') } : { uri, mimeType, text };
}

function jsonBytes(text: string): number {
  return Buffer.byteLength(JSON.stringify(text));
}

/** The official client drops the connection at a message of 10 MiB. */
function checkSize(bytes: number, subject: string, tool: string): void {
  if (bytes <= limits.resourceBytes) return;
  throw new ScopeError(
    'limit_exceeded',
    `${subject} is too large for a resource: once encoded, it is over ${formatBytes(limits.resourceBytes)}. Use the ${tool}.`,
  );
}
