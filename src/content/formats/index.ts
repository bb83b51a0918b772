import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import { lazy } from '../../base/lazy.ts';
import { limits } from '../../base/limits.ts';
import { codecFor } from '../codec.ts';
import type { Format } from './format.ts';
import { images } from './images.ts';
import { notebook } from './notebook.ts';
import { office } from './office.ts';
import { pdf } from './pdf.ts';
import { plainText, sourceText, sourceTypes } from './text.ts';
import { unsupported } from './unsupported.ts';
import { zip } from './zip.ts';

export const binary: Format = { name: 'binary', kind: 'binary', matches: () => true };

/** The first that matches decides. */
export const formats: readonly Format[] = [
  pdf,
  ...office,
  notebook,
  zip,
  plainText,
  ...images,
  sourceText,
  ...unsupported,
  binary,
];

export const documentExtensions = new Set(
  formats.flatMap(({ kind, extensions = [] }) => (kind === 'document' ? extensions : [])),
);

/** A file's name, or the two names of one that was reached by a link. Either may tell its format. */
export type Named = string | { readonly path: string; readonly real: string };

function extensionsOf(file: Named): string[] {
  return (typeof file === 'string' ? [file] : [file.path, file.real]).map((name) => path.extname(name).toLowerCase());
}

/** What a file is, for every tool. A caller who names an `encoding` says that it is text. */
export function formatOf(file: Named, start: Buffer, encoding?: string): Format {
  if (encoding !== undefined && encoding !== 'base64') return plainText;
  const own = encoding ? [] : extensionsOf(file);
  const fitsName = ({ extensions }: Format): boolean => !extensions || own.some((each) => extensions.includes(each));
  const sniffed = start.length > limits.sniffedBytes ? start.subarray(0, limits.sniffedBytes) : start;
  return formats.find((format) => fitsName(format) && format.matches(sniffed))!;
}

/** By the name alone, for those who must choose before they open a file. A text file named `.pdf` is still text. */
export function mayBeDocument(file: Named): boolean {
  return extensionsOf(file).some((extension) => documentExtensions.has(extension));
}

/** What a file is as it is stored, and not as it is read: a notebook, a mail and RTF are text. */
export function storedFormatOf(file: Named, start: Buffer): Format {
  const format = formatOf(file, start);
  return format.kind === 'document' && !format.draw ? formatOf('', start) : format;
}

/** The stored text of a whole file, or nothing if it is no text, or in an encoding that nothing names. */
export function wholeText(file: Named, bytes: Buffer): string | undefined {
  const codec = storedFormatOf(file, bytes).kind === 'text' ? codecFor(bytes) : undefined;
  return codec?.name === 'utf-8' && !isUtf8(bytes) ? undefined : codec?.decode(bytes.subarray(codec.bom.length));
}

const mimeTypes = lazy(() => import('mime-types'));

export async function mediaTypeOf(file: string, { kind, mimeType }: Format): Promise<string> {
  const extension = path.extname(file).toLowerCase();
  const known = kind === 'text' ? sourceTypes[extension] : mimeType;
  if (known) return known;
  const named = (await mimeTypes()).lookup(extension) || undefined;
  if (kind !== 'text') return named === undefined || named.startsWith('text/') ? 'application/octet-stream' : named;
  return /^text\/|json|xml|yaml|toml|script|sql|x-c?sh|x-(la)?tex|php|rtf/.test(named ?? '') ? named! : 'text/plain';
}
