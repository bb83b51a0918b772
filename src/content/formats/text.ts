import { bomOf } from '../codec.ts';
import type { Format } from './format.ts';

export const plainText: Format = {
  name: 'text',
  kind: 'text',
  matches: (start) => bomOf(start) !== undefined || !start.includes(0),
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
