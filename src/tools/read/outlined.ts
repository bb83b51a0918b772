import { notSupported, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { abridge, formatBytes } from '../../base/text.ts';
import { mayBeDocument } from '../../content/formats/index.ts';
import type { Definition, Outline } from '../../content/outline/definition.ts';
import { languageNames, languageOf } from '../../content/outline/languages.ts';
import { createOutlines } from '../../content/outline/outlines.ts';
import type { Guard } from '../../guard/guard.ts';
import { readFiles, type FileResult, type Options } from './read-files.ts';

export interface Outlined {
  file: FileResult;
  outline: Outline;
}

/** The outline of the text that `read` shows, so their lines agree for every format and encoding. */
export async function outlineOf(guard: Guard, typed: string, options: Options, version?: string): Promise<Outlined> {
  const whole = { ...options, limit: undefined, numbered: false, budget: limits.outlinedBytes };
  const file = (await readFiles(guard, [{ typed, from: 1, version }], whole)).files[0]!;
  if (file.error) throw file.error;
  const shown = guard.show(file.path);
  if (file.more) {
    const message = `${shown} has over ${formatBytes(limits.outlinedBytes)} of text, too much for an outline. Search it, and read the lines you need.`;
    throw new ScopeError('limit_exceeded', message);
  }
  const text = file.content!.includes('\n') ? file.content! : file.content!.replaceAll('\r', '\n');
  const language = mayBeDocument(file.path) ? 'document' : languageOf(file.path, text);
  if (!language || /^(binary|base64)$/.test(file.metadata!.encoding))
    throw notSupported(
      `${shown} has no outline: there is one for documents and for ${languageNames}. Search it, or read it.`,
    );
  return { file, outline: await options.runtime.service(createOutlines).of({ language, text }, options.signal) };
}

export function showDefinition({ depth, first, last, signature, name }: Definition, isBrief = false): string {
  const range = first === last ? first : `${first}-${last}`;
  return `${' '.repeat(Math.min(depth, 20))}${range} ${abridge(isBrief ? name : signature, 200)}\n`;
}
