import * as z from 'zod';
import { invalidRequest } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import { mayBeDocument } from '../../content/formats/index.ts';
import { languageOf } from '../../content/outline/languages.ts';
import type { Guard } from '../../guard/guard.ts';
import { cursorArgument, defineTool, type Call, type Outcome } from '../tool.ts';
import { readFiles, wantedFile, type FileResult, type Wanted } from './read-files.ts';

export const readTool = defineTool({
  name: 'read',
  description:
    'Read files: text, images, audio, PDF, office documents, e-books, mail, notebooks, and a ZIP (its list, or a.zip/member).',
  effect: 'inspect',
  paged: true,
  input: z.object({
    path: z.string().optional().describe('May end in a line range: a.ts:120-180'),
    paths: z.array(z.string()).max(limits.pathsInRead).optional().describe('Several at once, instead of path'),
    offset: z.int().optional().describe('First line, from 1; negative counts from the end'),
    limit: z.int().min(1).optional().describe('Most lines'),
    outline: z.boolean().optional().describe('Signatures or headings with their lines; of a folder, a map of its code'),
    symbol: z.string().optional().describe('Only this definition or heading: Client.callTool'),
    pages: z.string().optional().describe('Of a PDF or slides: 1-3,7'),
    as_image: z.boolean().optional().describe('Draw PDF pages, for scans and figures'),
    sheet: z.string().optional().describe('Name or number'),
    formulas: z.boolean().optional().describe('Show them in a workbook'),
    encoding: z.string().optional().describe('Such as shift_jis, windows-1252 or base64'),
    line_numbers: z.boolean().optional(),
    cursor: cursorArgument,
  }),
  output() {
    const file = z.object({
      path: z.string().optional(),
      content: z.string().optional(),
      lines: z.object({ first: z.int(), last: z.int() }).optional(),
      more: z.boolean().optional(),
      total_lines: z.int().optional(),
      note: z.string().optional(),
      metadata: z
        .object({
          mime_type: z.string(),
          size: z.int(),
          last_modified: z.string(),
          version: z.string(),
          encoding: z.string(),
        })
        .optional(),
    });
    const error = z.object({ code: z.string(), message: z.string() }).optional();
    return file.extend({ files: z.array(file.extend({ error })).optional() });
  },

  reshape(given) {
    const args = { ...given };
    for (const name of ['pages', 'sheet']) if (typeof args[name] === 'number') args[name] = String(args[name]);
    const { tail, end_line, ...rest } = args;
    if (tail != null && tail !== '') {
      if (rest.offset == null && Number(tail) > 0) return { ...rest, offset: -Number(tail) };
      throw invalidRequest('`tail` is a number of lines, and cannot go with `offset`. Use a negative `offset`.');
    }
    if (!(Number(end_line) > 0) || rest.limit != null) return args;
    return { ...rest, limit: Number(end_line) - Number(rest.start_line || rest.offset || 1) + 1 };
  },

  async run(args, call: Call<Wanted[]>) {
    const { path, paths = [], offset, limit, outline, symbol, pages, sheet, formulas, encoding } = args;
    if ((path === undefined) === (paths.length === 0)) throw invalidRequest('Give either `path` or `paths`.');
    if (outline && symbol !== undefined) throw invalidRequest('Give either `outline` or `symbol`.');
    let wanted =
      call.position ?? (path === undefined ? paths : [path]).map((typed) => wantedFile(call.guard, typed, offset));
    const { budget, signal, runtime } = call;
    const [asImage, numbered] = [args.as_image, args.line_numbers ?? false];
    const options = { limit, pages, sheet, formulas, asImage, encoding, numbered, budget, signal, runtime };
    if (symbol !== undefined && !call.position)
      wanted = await (await import('./symbol.ts')).findSymbol(call.guard, wanted, symbol, options);
    const { files, media, unfinished } = outline
      ? await (await import('./outline.ts')).readOutlines(call, wanted, options)
      : await readFiles(call.guard, wanted, options);
    if (path !== undefined && files[0]!.error) throw files[0]!.error;
    const result: PlainResult & Outcome & { files?: PlainResult[] } =
      path === undefined || files.length > 1 ? { files: files.map(plain) } : files[0]!;
    if (media.length > 0) result.media = media;
    if (unfinished.length > 0) {
      const hasOutline =
        !outline && files.some((file) => file.more && (languageOf(file.path) || mayBeDocument(file.path)));
      result.cut =
        limit === undefined
          ? `there is more. Pass the cursor, or ask for the lines you need (path:FROM-TO)${hasOutline ? ', which `outline` shows' : ''}.`
          : 'more follows.';
      result.next_cursor = call.cursorTo(unfinished);
    }
    return result;
  },

  render(result, guard) {
    const texts = (result.files ?? [result]).map((file) => renderFile(file, guard));
    return texts.reduce((text, next) => `${text}${text.endsWith('\n') ? '' : '\n'}\n${next}`);
  },
});

type PlainResult = Partial<Omit<FileResult, 'error'>> & { error?: { code: string; message: string } };

function plain({ error, ...file }: FileResult): PlainResult {
  return error ? { ...file, error: { code: error.code, message: error.message } } : file;
}

function renderFile(
  { path, content, lines, more, total_lines, note, metadata, error }: PlainResult,
  guard: Guard,
): string {
  if (error) return `==> ${error.code}: ${error.message}`;
  if (!metadata) return `==> ${guard.show(path!)} ${note}\n${content}`;
  const facts = [
    lines && `lines ${lines.first}-${lines.last}${more ? ', more follow' : ', the end'}`,
    lines && total_lines && `${total_lines} lines in all`,
    metadata.encoding === 'binary'
      ? metadata.mime_type
      : metadata.encoding !== 'utf-8' && `encoding ${metadata.encoding}`,
    content?.includes('\r\n') && 'CRLF',
    metadata.size === 0 ? 'empty' : formatBytes(metadata.size),
    `version ${metadata.version}`,
  ];
  return `==> ${guard.show(path!)} (${facts.filter(Boolean).join('; ')})${note ? ` ${note}` : ''}\n${content}`;
}
