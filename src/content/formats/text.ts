import { bomOf } from '../codec.ts';
import type { Format } from './format.ts';

export const plainText: Format = {
  name: 'text',
  kind: 'text',
  matches: (start) => bomOf(start) !== undefined || !start.includes(0),
};

const sourceExtensions = `c cc cjs clj cpp cs css csv cts cxx dart el erl ex exs go h hpp hs html java js json jsx kt lua m md mjs
  ml mts php pl py r rb rs scala scss sh sql svelte swift tex toml ts tsv tsx vue xml yaml yml zig`;

/** Source or a table with a stray NUL, as in a string literal. UTF-16 has many, and a video named `.ts` has other control bytes too. */
export const sourceText: Format = {
  name: 'source text',
  kind: 'text',
  extensions: sourceExtensions.split(/\s+/).map((extension) => `.${extension}`),
  matches: (start) =>
    start.filter((byte) => byte === 0).length <= 1 + start.length / 32 && !start.some((byte) => byte > 0 && byte < 8),
};

/** Source files that mime-types does not know, or takes for something else (`.ts` for video). */
export const sourceTypes: Record<string, string> = {
  ...Object.fromEntries(['.ts', '.mts', '.cts'].map((extension) => [extension, 'text/typescript'])),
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
