import { plural } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Found, Result } from './results.ts';

export function renderFound({ mode, results, related, total }: Found, guard: Guard): string {
  if (results.length === 0) return mode === 'filename' ? 'No file names match.' : 'No matches.';
  const [first] = results;
  const body =
    first!.snippet === undefined
      ? results.map(({ path, count }) => (count === undefined ? guard.show(path) : `${guard.show(path)}: ${count}`))
      : mode === 'ranked'
        ? results.flatMap((result) => renderPassage(result, guard))
        : renderLines(results, guard);
  const sum = total ? [renderTotal(total)] : [];
  const passages = related?.length
    ? ['', 'Best passages:', ...related.flatMap((each) => renderPassage(each, guard))]
    : [];
  return [...sum, ...body, ...passages].join('\n');
}

function renderTotal({ lines, files, at_least }: NonNullable<Found['total']>): string {
  const counted =
    lines === undefined
      ? plural(files, 'matching file')
      : `${plural(lines, 'matching line')} in ${plural(files, 'file')}`;
  return at_least ? `At least ${counted}` : counted;
}

function headingOf({ path, page }: Result, guard: Guard): string {
  return page === undefined ? guard.show(path) : `${guard.show(path)} (page ${page})`;
}

function renderPassage(result: Result, guard: Guard): string[] {
  const { title, line = 1, snippet = '' } = result;
  const heading = title ? `${headingOf(result, guard)} — ${title}` : headingOf(result, guard);
  return [heading, ...snippet.split('\n').map((text, offset) => `${line + offset}: ${text}`)];
}

/** As ripgrep prints them: `12:` marks a match and `13-` context, and no line is shown twice. `@` gives a title. */
function renderLines(results: readonly Result[], guard: Guard): string[] {
  const lines: string[] = [];
  let shownThrough = 0;
  const isSamePage = (a: Result, b: Result | undefined): b is Result => a.path === b?.path && a.page === b.page;
  for (const [index, result] of results.entries()) {
    const { line = 1, snippet = '', before, after, title } = result;
    const startsPage = !isSamePage(result, results[index - 1]);
    if (startsPage) lines.push(headingOf(result, guard));
    const from = Math.max(line - (before?.length ?? 0), startsPage ? 1 : shownThrough + 1);
    if (before && !startsPage && from > shownThrough + 1) lines.push('--');
    const lastTitle = startsPage ? undefined : results[index - 1]!.title;
    if (title !== lastTitle) lines.push(`@ ${title ?? '(top level)'}`);
    for (let number = from; number < line; number++) lines.push(`${number}- ${before!.at(number - line)}`);
    const matched = snippet.split('\n');
    lines.push(...matched.map((text, offset) => `${line + offset}: ${text}`));
    const last = line + matched.length - 1;

    const next = results[index + 1];
    shownThrough = Math.min(last + (after?.length ?? 0), isSamePage(result, next) ? next.line! - 1 : Infinity);
    for (let number = last + 1; number <= shownThrough; number++) lines.push(`${number}- ${after![number - last - 1]}`);
  }
  return lines;
}
