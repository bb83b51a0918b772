import type { Node } from '@vscode/tree-sitter-wasm';
import { lineNumberAt, startOfLine } from '../lines.ts';
import { partsOf } from './definition.ts';
import { leadOf, longestSignature, oneLine, type Found } from './extent.ts';
import { endOfBlock, indentAt } from './indentation.ts';
import type { Language } from './languages.ts';
import { definitionAt } from './shapes.ts';

/** Definitions by their shape, where the parser met an error. In C a macro is enough for one. */
export function overlooked(root: Node, found: readonly Found[], text: string, language: Language): Found[] {
  const known = new Set<string | number>();
  for (const { name, first, last, isSound } of found) {
    for (let line = first; line <= (isSound ? last : Math.min(last, first + 3)); line++)
      known.add(isSound ? line : `${line} ${partsOf(name).at(-1)}`);
  }
  const unsound = new Map(found.filter(({ isSound }) => !isSound).map((each) => [each.end, each]));
  const more: Found[] = [];
  let start = 0;
  for (const [at, line] of text.split('\n').entries()) {
    const [first, from] = [at + 1, start];
    start += line.length + 1;
    const shaped = known.has(first) ? undefined : definitionAt(text, from, start - 1, language);
    if (!shaped?.isBlock || known.has(`${first} ${shaped.name}`)) continue;
    const begin = from + line.search(/\S/);
    if (/comment|string|heredoc/.test(root.descendantForIndex(begin)!.type)) continue;
    const end = endOfBlock(text, from);
    // The parser has found it too, but taken a macro for its name.
    const misnamed = unsound.get(end);
    if (
      misnamed &&
      first - misnamed.first <= 1 &&
      indentAt(text, startOfLine(text, misnamed.start)) === indentAt(text, from)
    ) {
      misnamed.name = shaped.name;
      continue;
    }
    const block = text.slice(begin, end);
    const signature = oneLine(block.slice(0, 8 * longestSignature).split(/\{\s*(?:\n|$)|:\r?\n/)[0]!);
    const last = first + lineNumberAt(block, Infinity) - 1;
    more.push({
      name: shaped.name,
      signature,
      depth: 0,
      lead: leadOf(text, begin, first),
      first,
      last,
      start: begin,
      end,
      isSound: false,
    });
  }
  return more;
}
