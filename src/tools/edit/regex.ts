// Replacing by regex. The engine is ripgrep's own, Rust's `regex`, as WebAssembly: a pattern means what it does to search.
import type { RRegex } from 'rregex';
import { invalidRequest } from '../../base/errors.ts';
import { abridge } from '../../base/text.ts';
import { strongest } from '../search/regex/literals.ts';
import type { Splice } from './block-text.ts';
import type { Replacement } from './replacement.ts';
import { escapeAscii, isMultiline, requiredBy } from './required-text.ts';

type Engine = typeof RRegex;

/** Plain text, or the number of a group. */
type TemplatePart = string | number;

/** Gives a function that compiles each replacement once. */
export async function loadRegexCompiler(): Promise<(replacement: Replacement) => RegexReplacement> {
  const { RRegex: engine } = await import('rregex');
  const compiled = new Map<string, RegexReplacement>();
  return (replacement) => {
    const key = JSON.stringify([replacement.oldText, replacement.newText, replacement.wholeWord]);
    return compiled.get(key) ?? compiled.set(key, new RegexReplacement(engine, replacement)).get(key)!;
  };
}

export class RegexReplacement {
  readonly #regex: RRegex;
  readonly #template: TemplatePart[];
  /** The whole match, and each group that the template uses. */
  readonly #groups: number[];
  readonly #isMultiline: boolean;
  /** Finds text that each match holds, far sooner than a text can be handed to the engine. */
  readonly #finder: RegExp;

  constructor(engine: Engine, replacement: Replacement) {
    const { oldText, newText, wholeWord } = replacement;
    // Alone first, so that an error shows the pattern as it was typed.
    compile(engine, oldText).free();
    this.#regex = compile(engine, wholeWord ? `(?m)\\b{start-half}(?:${oldText})\\b{end-half}` : `(?m)${oldText}`);
    this.#template = parseTemplate(newText, this.#regex.captureNames());
    this.#groups = [...new Set([0, ...this.#template.filter((part) => typeof part === 'number')])];
    this.#isMultiline = isMultiline(oldText);
    const clause = strongest(requiredBy(replacement)) ?? [];
    const sources = clause.map(({ text }) => escapeAscii(text));
    this.#finder = new RegExp(sources.join('|'), clause.some(({ fold }) => fold) ? 'giu' : 'g');
  }

  /** The first `most` matches in a text whose lines end in `\n`, each with what takes its place. */
  splicesIn(text: string, most: number): Splice[] {
    const splices: Splice[] = [];
    // An empty text has no line, but it has a start and an end.
    if (text === '' && this.#isMultiline) this.#collect(text, 0, most, splices);
    for (let from = 0; from < text.length && splices.length < most;) {
      this.#finder.lastIndex = from;
      const at = this.#finder.exec(text)?.index;
      if (at === undefined) break;
      const start = this.#isMultiline || at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
      const feed = this.#isMultiline ? -1 : text.indexOf('\n', at);
      const end = feed === -1 ? text.length : feed;
      this.#collect(text.slice(start, end), start, most, splices);
      from = end + 1;
    }
    return splices;
  }

  /** The library's list of captures drops those that took no part, so the groups are read from a replacement instead. */
  #collect(text: string, offset: number, most: number, splices: Splice[]): void {
    const groups = this.#groups;
    const separator = absentFrom(text);
    const layout = ['', ...groups.map((group) => `\${${group}}`), ''].join(separator);
    const parts = this.#regex.replacen(text, most - splices.length, layout).split(separator);
    for (let at = 1, end = offset; at < parts.length; at += groups.length + 1) {
      const start = end + parts[at - 1]!.length;
      end = start + parts[at]!.length;
      const filled = this.#template.map((part) => (typeof part === 'string' ? part : parts[at + groups.indexOf(part)]));
      splices.push({ start, end, text: filled.join('') });
    }
  }
}

function compile(engine: Engine, pattern: string): RRegex {
  try {
    return new engine(pattern);
  } catch (error) {
    const { message } = error as Error;
    const cause = /^error: (.*)/m.exec(message)?.[1] ?? message.replace(/\.$/, '');
    throw invalidRequest(
      `old_text is not a valid regex: ${abridge(cause, 200)}. The syntax is ripgrep's. Correct it, or drop \`regex\` to match the very text.`,
    );
  }
}

/** ripgrep puts nothing for a group that does not exist, which would silently drop a `$variable` from code. */
function parseTemplate(text: string, names: readonly (string | null)[]): TemplatePart[] {
  const parts = text.split(/(\$(?:[$&]|\d+|[\p{L}_][\p{L}\d_]*|\{[^{}]*\}|<\w+>))/u).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part === '$$') return '$';
    const name = part === '$&' ? '0' : part.replace(/^\$[{<]?|[}>]$/g, '');
    const group = /^\d+$/.test(name) ? Number(name) : names.indexOf(name);
    if (group >= 0 && group < names.length) return group;
    throw invalidRequest(
      `new_text has ${abridge(part, 40)}, but the regex has no such group. Write $$ for a dollar sign, and \${1} or \${name} where more text follows a group.`,
    );
  });
  const slip = parts.some((part) => typeof part === 'number') ? undefined : /\\([1-9])/.exec(text)?.[1];
  if (Number(slip) < names.length)
    throw invalidRequest(
      `new_text has \\${slip}, but a group is written $${slip}. If the backslash is meant, make the regex's groups (?:…).`,
    );
  return parts;
}

function absentFrom(text: string): string {
  if (!text.includes('\0')) return '\0';
  const present = new Set(text);
  let code = 0xe000;
  while (present.has(String.fromCodePoint(code))) code++;
  return String.fromCodePoint(code);
}
