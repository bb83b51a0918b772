import { oddCases } from '../../../content/odd-cases.ts';
import type { Clause } from './literals.ts';
import { escapeByte, type Node } from './syntax.ts';

/** ripgrep may refuse a longer repetition as too big. */
const longestRepeat = 100;

/**
 * The source of a JavaScript regex that matches just what `node` does, on one line of ASCII with no CR in it. There
 * the two engines differ in speed alone; beyond it they differ in Unicode tables and in how they take invalid bytes.
 */
export function toAsciiRegex(node: Node): string | undefined {
  switch (node.kind) {
    case 'char':
      return node.char > '\x7f' ? undefined : node.fold ? eitherCase(node.char) : escapeByte(node.char);
    case 'class':
      return node.fold ? foldedClass(node.source) : node.source;
    case 'assertion':
      return node.source;
    case 'sequence':
      return joined(node.items, '');
    case 'choice':
      return joined(node.options, '|');
    case 'repeat': {
      const item = joined([node.item], '');
      const max = node.max === Infinity ? '' : node.max;
      return Math.max(node.min, max || 0) > longestRepeat ? undefined : item && `${item}{${node.min},${max}}`;
    }
    case 'opaque':
      return undefined;
  }
}

/** A regex that finds any literal of the clause in a byte string. `odd` adds the folds beyond ASCII, at a cost. */
export function toByteRegex(clause: Clause, odd: boolean): RegExp {
  const escaped = (text: string): string => Array.from(Buffer.from(text).toString('latin1'), escapeByte).join('');
  const folded = (char: string): string => {
    if (char > '\x7f') return escaped(char);
    const other = odd && oddCases[char.toLowerCase()];
    return other ? `(?:${eitherCase(char)}|${escaped(other)})` : eitherCase(char);
  };
  const sources = clause.map(({ text, fold }) => (fold ? Array.from(text, folded).join('') : escaped(text)));
  return new RegExp(sources.join('|'), 'g');
}

function joined(nodes: readonly Node[], separator: string): string | undefined {
  const sources = nodes.map(toAsciiRegex);
  return sources.includes(undefined) ? undefined : `(?:${sources.join(separator)})`;
}

function eitherCase(char: string): string {
  return /[a-z]/i.test(char) ? `[${char.toLowerCase()}${char.toUpperCase()}]` : escapeByte(char);
}

/** Node 20 cannot turn `i` on for a part of a regex, so the members are listed. */
function foldedClass(source: string): string {
  const folded = new RegExp(source, 'i');
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  return `[${ascii.flatMap((char) => (folded.test(char) ? [escapeByte(char)] : [])).join('')}]`;
}
