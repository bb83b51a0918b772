import type { ReadResourceResult } from '@modelcontextprotocol/server';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { formatBytes } from '../base/text.ts';
import { binary, formatOf, mediaTypeOf, wholeText } from '../content/formats/index.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { showEntry } from '../tools/list/item.ts';
import { folderType, resourceAt } from './resource-uri.ts';

type Content = ReadResourceResult['contents'][number];

/** A whole file, as text if it is text. For a folder, the paths in it, one a line. */
export async function readResource(guard: Guard, uri: string): Promise<Content> {
  const target = resourceAt(guard, uri);
  try {
    return target.stat()?.isDirectory()
      ? { uri, mimeType: folderType, text: folderText(guard, target) }
      : await fileContent(guard, uri);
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
  checkSize(Buffer.byteLength(text), `The listing of ${guard.show(folder.path)}`, 'list');
  return text;
}

async function fileContent(guard: Guard, uri: string): Promise<Content> {
  const target = guard.readable(uri);
  const bytes = guard.open(target).use((file) => {
    checkSize(file.size, guard.show(target.path), 'read');
    return file.read();
  });
  const text = wholeText(target.path, bytes);
  const mimeType = await mediaTypeOf(target.path, text === undefined ? binary : formatOf(target.path, bytes));
  return text === undefined ? { uri, mimeType, blob: bytes.toString('base64') } : { uri, mimeType, text };
}

function checkSize(bytes: number, subject: string, tool: string): void {
  if (bytes <= limits.resourceBytes) return;
  throw new ScopeError(
    'limit_exceeded',
    `${subject} has ${formatBytes(bytes)}, and a resource at most ${formatBytes(limits.resourceBytes)}. Use the ${tool} tool, which pages.`,
  );
}
