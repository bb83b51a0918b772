/** A regex, as far as search needs to understand it. ripgrep stays the judge of what a pattern means. */
export type Node =
  | { kind: 'char'; char: string; fold: boolean }
  /** One character of a class. `source` is a JavaScript class that agrees with it on ASCII. */
  | { kind: 'class'; source: string; fold: boolean }
  | { kind: 'assertion'; source: string }
  /** An atom whose extent is known, but neither its meaning nor that it is valid. */
  | { kind: 'opaque' }
  | { kind: 'sequence'; items: Node[] }
  | { kind: 'choice'; options: Node[] }
  | { kind: 'repeat'; item: Node; min: number; max: number };

class NotUnderstood extends Error {}

const opaque: Node = { kind: 'opaque' };
const deepestGroup = 40;
const controls: Record<string, string> = { a: '\x07', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const assertions: Record<string, string> = { b: '\\b', B: '\\B', '<': '\\b(?=\\w)', '>': '\\b(?<=\\w)' };

/** Parses the everyday part of ripgrep's syntax. Anything else, valid or not, gives `undefined`: it never guesses. */
export function parseRegex(pattern: string, fold: boolean): Node | undefined {
  try {
    return new Parser(pattern, fold).whole();
  } catch (error) {
    if (error instanceof NotUnderstood) return undefined;
    throw error;
  }
}

export function literalNode(text: string, fold: boolean): Node {
  return { kind: 'sequence', items: Array.from(text, (char) => ({ kind: 'char', char, fold })) };
}

/** A character below U+0100, in a form that is safe anywhere in a JavaScript regex. */
export function escapeByte(char: string): string {
  return /\w/.test(char) ? char : `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

function isLineEnd(char: string): boolean {
  return char === '\n' || char === '\r';
}

class Parser {
  #at = 0;
  #depth = 0;

  constructor(
    private readonly pattern: string,
    private fold: boolean,
  ) {}

  whole(): Node {
    const node = this.#choice();
    if (this.#at < this.pattern.length) throw new NotUnderstood();
    return node;
  }

  #take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.#at;
    const found = sticky.exec(this.pattern);
    if (found) this.#at = sticky.lastIndex;
    return found;
  }

  #need(sticky: RegExp): string {
    const found = this.#take(sticky);
    if (!found) throw new NotUnderstood();
    return found[0];
  }

  #choice(): Node {
    const options = [this.#sequence()];
    while (this.#take(/\|/y)) options.push(this.#sequence());
    return options.length === 1 ? options[0]! : { kind: 'choice', options };
  }

  #sequence(): Node {
    const items: Node[] = [];
    while (!this.#take(/(?=[|)]|$)/y)) {
      // A flag lasts to the end of its group, across `|` too.
      const flags = this.#take(/\(\?(-i|im?s?|ms?|si?)\)/y);
      if (flags) this.#setFlags(flags[1]!);
      else items.push(this.#repeated(this.#atom()));
    }
    return { kind: 'sequence', items: items.flatMap((item) => (item.kind === 'sequence' ? item.items : [item])) };
  }

  /** `m` and `s` change nothing within one line. */
  #setFlags(flags: string): void {
    if (flags.includes('i')) this.fold = flags !== '-i';
  }

  #repeated(item: Node): Node {
    const found = this.#take(/(?:([*+?])|\{(\d{1,4})(,(\d{0,4}))?\})\??/y);
    if (!found) return item;
    const [, sign, least, comma, most] = found;
    const min = sign ? Number(sign === '+') : Number(least);
    const max = sign === '?' ? 1 : sign || most === '' ? Infinity : comma ? Number(most) : min;
    if (max < min) throw new NotUnderstood();
    return { kind: 'repeat', item, min, max };
  }

  #atom(): Node {
    const char = this.#need(/[^*+?{]/uy);
    if (char === '(') return this.#group();
    if (char === '[') return this.#class();
    if (char === '.') return { kind: 'class', source: '.', fold: false };
    if (char === '^' || char === '$') return { kind: 'assertion', source: char };
    const boundary = char === '\\' && this.#take(/[bB<>](?!\{)/y);
    if (boundary) return { kind: 'assertion', source: assertions[boundary[0]]! };
    const node = char === '\\' ? this.#escape() : this.#char(char);
    return node.kind === 'char' && isLineEnd(node.char) ? opaque : node;
  }

  #char(char: string): Node {
    return { kind: 'char', char, fold: this.fold };
  }

  #group(): Node {
    if (++this.#depth > deepestGroup) throw new NotUnderstood();
    const outside = this.fold;
    this.#setFlags(this.#take(/\?(-i|i?m?s?|si):/y)?.[1] ?? '');
    const inner = this.#choice();
    this.#need(/\)/y);
    this.fold = outside;
    this.#depth--;
    return inner;
  }

  /** What follows a backslash. */
  #escape(): Node {
    if (this.#take(/[pP](?:\{[^}]*\}|[A-Z])/y)) return opaque;
    const perl = this.#take(/[dswDSW]/y);
    if (perl) return { kind: 'class', source: `\\${perl[0]}`, fold: false };
    const hex = this.#take(/x([\da-fA-F]{2})|u([\da-fA-F]{4})|[xu]\{([\da-fA-F]{1,5})\}/y);
    const char = hex ? String.fromCodePoint(parseInt(hex[1] ?? hex[2] ?? hex[3]!, 16)) : this.#plainEscape();
    if (!char.isWellFormed()) throw new NotUnderstood();
    return this.#char(char);
  }

  #plainEscape(): string {
    const char = this.#need(/[afnrtv -/:;=?@[-`{-~]/y);
    return controls[char] ?? char;
  }

  #class(): Node {
    const negated = this.#take(/\^/y) !== null;
    const members: (string | undefined)[] = [];
    do members.push(this.#member(negated));
    while (!this.#take(/\]/y));
    if (members.includes(undefined)) return opaque;
    return { kind: 'class', source: `[${negated ? '^' : ''}${members.join('')}]`, fold: this.fold };
  }

  /** One character, range or named class within brackets, as JavaScript if that is sure to agree. */
  #member(negated: boolean): string | undefined {
    if (this.#take(/\[:\^?(?:alnum|alpha|blank|digit|lower|punct|space|upper|word|xdigit):\]/y)) return undefined;
    const first = this.#classAtom();
    const last = this.#take(/-(?![\]-])/y) ? this.#classAtom() : first;
    if (first === last && first.kind === 'class') return first.source;
    if (first.kind !== 'char' || last.kind !== 'char') return undefined;
    // ripgrep refuses a class that can only match a line end.
    if (last.char > '\x7f' || first.char > last.char || (isLineEnd(first.char) && !negated)) return undefined;
    return `${escapeByte(first.char)}-${escapeByte(last.char)}`;
  }

  /** Nested classes, set operations and a leading `]` are left to ripgrep. */
  #classAtom(): Node {
    const char = this.#need(/(?!&&|--|~~)[^[\]-]|-(?=\])|(?<=\[\^?)-(?!-)/uy);
    return char === '\\' ? this.#escape() : this.#char(char);
  }
}
