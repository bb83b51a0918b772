import * as z from 'zod';
import { lazy } from '../../base/lazy.ts';
import { limits } from '../../base/limits.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { renderFound } from './render.ts';
import type { Position } from './search.ts';

const modes = ['literal', 'regex', 'ranked', 'filename'] as const;

const input = z.object({
  query: z.string().min(1).max(limits.queryLength),
  mode: z
    .enum(['auto', ...modes])
    .default('auto')
    .describe(
      'auto: literal, then regex, then ranked. regex: ripgrep syntax. ranked: best passages for words or an identifier, definitions first. filename: fuzzy paths',
    ),
  path: z.string().optional().describe('Folder or file; default all roots'),
  paths: z.array(z.string()).max(limits.pathsInRead).optional(),
  glob: z.string().optional().describe('Such as *.{ts,md}, src/** or !*.test.ts'),
  exclude: z.array(z.string()).optional().describe('Globs'),
  multiline: z.boolean().optional().describe('A match may span lines'),
  encoding: z.string().optional().describe('Of files that are not UTF-8'),
  ignore_case: z.boolean().optional(),
  whole_word: z.boolean().optional(),
  context: z.int().min(0).max(limits.contextLines).optional().describe('Lines around each match'),
  output: z.enum(['lines', 'files', 'count']).default('lines'),
  include_ignored: z.boolean().optional().describe('Also git-ignored files'),
  limit: z.int().min(1).optional(),
  cursor: cursorArgument,
});

const results = lazy(() =>
  z.array(
    z.object({
      path: z.string(),
      page: z.int().optional().describe('Of a document; `line` counts within it'),
      label: z.string().optional().describe('Of a slide or sheet'),
      line: z.int().optional(),
      snippet: z.string().optional(),
      before: z.array(z.string()).optional(),
      after: z.array(z.string()).optional(),
      count: z.int().optional(),
      title: z.string().optional(),
      score: z.number().optional(),
    }),
  ),
);

export const searchTool = defineTool({
  name: 'search',
  description:
    'Search file contents (documents too) or names. Indexed, and always up to date. Finds exact text, a regex, where an identifier is defined, or the passages that best fit a few words. Skips git-ignored and binary files.',
  effect: 'inspect',
  paged: true,
  input,
  output: () =>
    z.object({
      mode: z.enum(modes).describe('The mode that gave the results'),
      results: results(),
      related: results().optional().describe('The best passages, beside the literal matches of several words'),
      total: z.object({ lines: z.int().optional(), files: z.int(), at_least: z.boolean().optional() }).optional(),
    }),
  async run(args, call: Call<Position>) {
    const { Search, searcherFor } = await import('./search.ts');
    const { next, ...answer } = await new Search(searcherFor(call, args.encoding), args, call.budget).run(
      call.position,
    );
    return { ...answer, ...(next && { next_cursor: call.cursorTo(next) }) };
  },
  render: renderFound,
});
