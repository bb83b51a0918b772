import type { Node } from '@vscode/tree-sitter-wasm';
import { abridge } from '../../base/text.ts';
import { lineNumberAt, startOfLine } from '../lines.ts';
import type { Definition } from './definition.ts';
import type { Defined } from './grammars.ts';
import { endOfBlock } from './indentation.ts';

/** With its offsets, and whether the parser read all of it. */
export interface Found extends Definition {
  start: number;
  end: number;
  isSound: boolean;
}

export const longestSignature = 120;

/** Nodes that add words to the one definition in them, such as `export` or a decorator. */
const wrappers =
  /^(export_statement|(ambient|lexical|variable|template|type|const|var)_declaration|decorated_definition)$/;
const attributes = /^(decorator|attribute_list|attribute_item|(marker_)?annotation)$/;

export function definitionOf(node: Node, { name, body }: Defined, text: string): Found {
  let whole = node;
  for (let outer; (outer = whole.parent) && wrappers.test(outer.type); whole = outer)
    if (outer.children.some((each) => each!.type === '(' || (each!.type === whole.type && !each!.equals(whole)))) break;
  let top = whole;
  while (top.previousSibling?.type === 'decorator') top = top.previousSibling;
  const [start, first] = [top.startIndex, top.startPosition.row + 1];
  const from = startAfterAttributes(whole);
  const head = text.slice(from, Math.min(body?.startIndex ?? whole.endIndex, from + 8 * longestSignature));
  const isSound = !node.hasError;
  // One lost brace can swallow the rest of a file. But what a namespace holds is not indented.
  const isEndSure = isSound || node.type === 'namespace_definition';
  const end = isEndSure ? whole.endIndex : endOfBlock(text, startOfLine(text, from));
  const last = isEndSure
    ? whole.endPosition.row + Number(text[end - 1] !== '\n')
    : first + lineNumberAt(text.slice(start, end), Infinity) - 1;
  const isWrapped = body || /function|method|constructor|^(field_)?declaration$/.test(node.type);
  const opening = oneLine(isWrapped ? head : head.split('\n')[0]!);
  // A typedef in C has its name at the end.
  const isNameLast = node.type === 'type_definition' && !opening.split(/\W/).includes(name);
  const signature = isNameLast ? `${opening} … ${name}` : opening;
  return { name, signature, depth: 0, lead: leadOf(text, start, first), first, last, start, end, isSound };
}

function startAfterAttributes(node: Node): number {
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (attributes.test(child.type) || child.type === 'comment') continue;
    if (child.type !== 'modifiers') return child.startIndex;
    if (child.children.some((each) => !attributes.test(each!.type))) return startAfterAttributes(child);
  }
  return node.startIndex;
}

export function oneLine(head: string): string {
  const joined = head
    .replace(/\/\*.*?\*\/|(?<=\s)(?:\/\/|#)(?: .*?)?(?=\r?\n|$)|\\\r?\n/gs, ' ')
    .replace(/(?<=[(<[])\s*\n\s*|,?\s*\n\s*(?=[)>\]])/g, '')
    .replace(/\s+/g, ' ');
  return abridge(
    joined.replace(/\s*(?:\{.*|[;:=&|]|=>)?\s*$/, (tail) => (tail.includes('}') ? tail.trimEnd() : '')).trim(),
    longestSignature,
  );
}

/** The first of the comments and attributes that stand directly above a line. */
export function leadOf(text: string, start: number, line: number): number {
  let lead = line;
  for (let end = text.lastIndexOf('\n', start), isInComment = false; end > 0; lead--) {
    const from = text.lastIndexOf('\n', end - 1);
    const above = text.slice(from + 1, end).trim();
    if (above.includes('/*')) isInComment = false;
    else if (above.endsWith('*/')) isInComment = true;
    if (!isInComment && !/^(?:\/[/*]|#(?:[ #[]|$)|@)/.test(above)) break;
    end = from;
  }
  return lead;
}
