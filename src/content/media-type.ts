import path from 'node:path';
import { lazy } from '../base/lazy.ts';

/** Source files that mime-types does not know, or takes for something else (`.ts` for video). */
const sourceTypes: Record<string, string> = {
  '.ts': 'text/typescript',
  '.mts': 'text/typescript',
  '.cts': 'text/typescript',
  '.tsx': 'text/tsx',
  '.cjs': 'text/javascript',
  '.rs': 'text/x-rust',
  '.py': 'text/x-python',
  '.go': 'text/x-go',
  '.rb': 'text/x-ruby',
  '.kt': 'text/x-kotlin',
  '.swift': 'text/x-swift',
  '.cs': 'text/x-csharp',
};

/** The images that models can see. A host fails the whole turn when the type does not fit the bytes. */
const imageSignatures: Record<string, RegExp> = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

const mimeTypes = lazy(() => import('mime-types'));

/** The media type of a file, by its name and by whether its content is text. */
export async function mediaTypeOf(file: string, isText: boolean): Promise<string> {
  const extension = path.extname(file).toLowerCase();
  if (isText && sourceTypes[extension]) return sourceTypes[extension];
  const named = (await mimeTypes()).lookup(extension) || undefined;
  if (!isText) return named === undefined || named.startsWith('text/') ? 'application/octet-stream' : named;
  return named !== undefined && /^text\/|json|xml|yaml|toml|script|sql|x-c?sh|x-(la)?tex|php|rtf/.test(named)
    ? named
    : 'text/plain';
}

export function imageTypeOf(start: Buffer): string | undefined {
  const signature = start.toString('latin1', 0, 12);
  return Object.keys(imageSignatures).find((type) => imageSignatures[type]!.test(signature));
}
