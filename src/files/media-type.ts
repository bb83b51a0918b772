import path from 'node:path';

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

/** The media type of a file, by its name and by whether its content is text. */
export async function mediaTypeOf(file: string, isText: boolean): Promise<string> {
  const extension = path.extname(file).toLowerCase();
  if (isText && sourceTypes[extension]) return sourceTypes[extension];
  const { lookup } = await import('mime-types');
  const named = lookup(extension) || undefined;
  if (!isText) return named === undefined || named.startsWith('text/') ? 'application/octet-stream' : named;
  return named !== undefined && /^text\/|json|xml|yaml|toml|script|sql|x-c?sh|x-(la)?tex|php|rtf/.test(named)
    ? named
    : 'text/plain';
}
