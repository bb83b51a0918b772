import type { DiffPage, GitSummary } from '../../engine/views.ts';
import { ask } from './api.ts';
import { h } from './dom.ts';
import { count, pathText, sentence, shortened } from './format.ts';
import { button, foldedList } from './widgets.ts';

const looks: Partial<Record<string, string>> = { '+': 'added', '-': 'removed' };

/** Of a file's diff. A longer one is drawn on request, since a page of them would take seconds. */
const linesAtFirst = 120;

/** A unified diff's lines, without its two headings. Each has its number in the file. */
function diffLines(lines: readonly string[]): HTMLElement[] {
  let [oldLine, newLine] = [0, 0];
  return lines.flatMap((line, index) => {
    const hunk = /^@@ -(\d+),\d+ \+(\d+),\d+ @@$/.exec(line);
    if (hunk) [oldLine, newLine] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk) return index === 0 ? [] : h('div.line.aside', '⋯');
    const sign = line.charAt(0);
    if (!/[-+ ]/.test(sign)) return h('div.line.aside', line.replace(/^\\ /, ''));
    const number = sign === '-' ? oldLine : newLine;
    if (sign !== '+') oldLine++;
    if (sign !== '-') newLine++;
    const text = h(sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span', line.slice(1));
    return h(`div.line.${looks[sign] ?? 'same'}`, h('span.number', String(number)), h('span.sign', sign), text);
  });
}

/** Windows line ends are shown only where they differ. */
function withoutReturns(lines: string[]): string[] {
  const isUniform = lines.every(
    (line, at) => line.endsWith('\r') || !/^[-+ ]/.test(line) || lines[at + 1]?.startsWith('\\'),
  );
  return isUniform ? lines.map((line) => line.replace(/\r$/, '')) : lines;
}

function fileChange({ path, diff, note }: DiffPage['files'][number]): HTMLElement {
  const all = withoutReturns(diff?.slice(`--- ${path}\n+++ ${path}\n`.length, -1).split('\n') ?? []);
  const lines = h('div.lines', diffLines(all.slice(0, linesAtFirst)));
  const rest = button(`Show all ${all.length} lines`, () => lines.replaceChildren(...diffLines(all)));
  if (all.length > linesAtFirst) lines.append(h('div.line.aside', rest));
  const said = note && h('p.note', sentence(shortened(note).replace(' -> ', ' → ')));
  return h('section.file', h('h3', pathText(path)), said, diff && lines);
}

function gitChange({ repository, effects, paths }: GitSummary): HTMLElement {
  const said = effects.join(' ') || 'Its commits, branches and staged files are as they were.';
  return h(
    'section.file',
    h('h3', 'Git, in ', pathText(repository)),
    h('p.note', said),
    foldedList(count(paths.length, 'file'), paths, pathText),
  );
}

/** Adds a page of a change's files to an element, and the button that adds the next. */
export async function appendDiff(into: HTMLElement, id: string, start = 0): Promise<void> {
  const { files, git, next } = await ask('diff', { id, start });
  into.append(...git.map(gitChange), ...files.map(fileChange));
  if (next === undefined) return;
  const more = button('Show more files', () => appendDiff(into, id, next).then(() => more.remove()));
  into.append(more);
}

/** A question word for word. The lines of a diff in it are only coloured. */
export function questionText(question: string): HTMLElement {
  const lines = question.split('\n');
  if (lines.length === 1) return h('p.question-text', question);
  const lineOf = (line: string): HTMLElement =>
    h(`div.line.${/^(--- |\+\+\+ |@@ |\\ )/.test(line) ? 'label' : (looks[line.charAt(0)] ?? 'same')}`, line);
  const body = lines.slice(1, -1).filter((line) => line !== '');
  return h(
    'div.question-text',
    h('p', lines[0]),
    body.length > 0 && h('div.lines', body.map(lineOf)),
    h('p', lines.at(-1)),
  );
}
