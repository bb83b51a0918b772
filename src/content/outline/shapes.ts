// Definitions told by the shape of a line, in any language. A search has no time to parse each file that it shows, and
// a parser gives up on some code. Each shape is valid both in JavaScript and for ripgrep.
import type { Language } from './languages.ts';

export interface Shaped {
  name: string;
  /** How surely the line defines it, up to 1. */
  strength: number;
  /** Whether it is a function or a type, and no mere value or declaration. */
  isBlock: boolean;
}

/** `call` is a name before a parenthesis, and `tag` one after `struct`: only a body makes these definitions. */
type Kind = 'block' | 'call' | 'tag' | 'value';

const modifiers =
  '(?:(?:export|default|declare|pub(?:\\([\\w :]+\\))?|public|private|protected|internal|static|abstract|final|sealed|open|data|async|unsafe|override|typedef|const|partial|readonly|extern(?: "C")?|inline|suspend|template ?<.*>)\\s+)*';
const defining =
  'function\\*?|func|fun|fn|def|sub|type|class|@?interface|trait|protocol|record|module|namespace|mod|macro_rules!';
const isFunction = '\\s*(?:async\\s+)?(?:function\\b|(?:<.*>)?\\((?:.*\\)(?::.*)? =>|\\{?\\s*$)|\\w+ =>)';

/** The first that fits decides. */
function shapesOf(name: string): [strength: number, kind: Kind, source: string, only?: Language][] {
  return [
    [1, 'tag', `^\\s*(?:class|struct) [A-Z_]{3,} ${name} ?(?:[{:]|final\\b|$)`, 'cpp'],
    [1, 'block', `^\\s*${modifiers}(?:${defining})\\s+(?:[*&]\\s*|\\w+(?:\\.|::))*${name}(?:[^\\w;,.:]|:(?:[^:]|$)|$)`],
    [
      1,
      'tag',
      `^\\s*${modifiers}(?:struct|union|enum)\\s+(?:class\\s+)?${name}\\s*(?:[{<(:]|$|(?:final|implements)\\b|/[/*])`,
    ],
    [
      0.9,
      'value',
      `^(?:\\}\\s*(?:[\\w*]+,? )*\\*?|typedef [^(]*[ *])${name}[;,]|^typedef [^(]*\\((?:\\w+ ?)?\\* ?${name}\\)`,
    ],
    [0.95, 'block', `^func \\([^)]*\\) ${name}[(\\[]`],
    [0.95, 'call', `^(?:[A-Za-z_][\\w:<>,*& \\t]*[ \\t*&:~])?${name} ?\\(`],
    [0.95, 'block', `^${modifiers}(?:(?:const|let|var)\\s+|(?:\\w+\\.)+)${name}\\s*(?::.*)?=${isFunction}`],
    [0.9, 'value', `^\\s*#\\s*define\\s+${name}(?:\\W|$)`],
    [0.9, 'value', `^${modifiers}(?:const|let|var|val|static)\\s+${name}\\s*[=:,]`],
    [0.9, 'value', `^(?:const|var) ${name} +[\\w*\\[]`, 'go'],
    [
      0.9,
      'call',
      `^\\s+(?:[\\w<>\\[\\],.:?*&@]+\\s+)*[#*&~]?${name}\\??(?:<.*>)?\\((?:[^;]*$|.*\\)(?::.*| (?:\\w+ )*(?:\\{|=>).*))`,
    ],
    [0.9, 'block', `^\\s+${name}(?:\\[.*\\])? +(?:struct|interface) ?\\{`],
    [
      0.8,
      'block',
      `^\\s+${modifiers}(?:let\\s+|var\\s+|#|(?:\\w+\\.)+)?${name}\\s*(?:(?::.*)?=${isFunction}|:\\s*(?:async\\s+)?(?:function\\b|\\(.*\\)(?::.*)? => \\{\\s*$))`,
    ],
    [0.7, 'value', `^(?:[A-Za-z_][\\w* \\t]*[ \\t*])?${name}(?:\\[[^\\]]*\\])*\\s*(?::[^=]*)?=[^=]`],
    [0.4, 'value', `^\\s+(?:(?:const|let|var|val)\\s+)?${name}\\s*(?:=[^=]|,?\\s*$)`],
  ];
}

const shapes = shapesOf('([A-Za-z_$][\\w$]*)').map(([strength, kind, source, only]) => ({
  strength,
  kind,
  only,
  regex: new RegExp(source, 'd'),
}));
const startsStatement =
  /^\s*(?:(?:if|else|elif|for|foreach|while|switch|match|return|await|new|go|defer|throw|case|import|with|yield|using|lock|sizeof|try|synchronized(?= ?\())\b(?!\(.*\): )|catch |[*/] |\/[/*]|type \w+ as )/;
/** These have a keyword before each function. */
const hasKeyword = new Set<Language | undefined>(['go', 'rust', 'python', 'ruby', 'php']);
const longestLine = 240;
const longestSignature = 2000;
/** How far past the start of its line `definitionAt` may look. */
export const lookAheadBytes = longestLine + longestSignature;
const declarationStrength = 0.3;

/** A regex for the lines that may define an identifier at least so surely. */
export function definitionRegex(identifier: string, least = 0): string {
  return shapesOf(identifier.replaceAll('$', '\\$'))
    .flatMap(([strength, , source]) => (strength >= least ? [source] : []))
    .join('|');
}

/** What the line from `start` to `end` defines, if anything. */
export function definitionAt(
  text: string,
  start: number,
  end: number,
  language: Language | undefined,
): Shaped | undefined {
  const line = text.slice(start, Math.min(end, start + longestLine)).trimEnd();
  if (startsStatement.test(line)) return undefined;
  let declared: Shaped | undefined;
  for (const { strength, kind, only, regex } of shapes) {
    if ((only && only !== language) || (kind === 'call' && hasKeyword.has(language))) continue;
    const found = regex.exec(line);
    if (!found) continue;
    const at = found[1] === undefined ? 2 : 1;
    const [from, to] = found.indices![at]!;
    const name = line.slice(from, to + Number(language === 'ruby' && /[?!]/.test(line[to] ?? '')));
    const rest = (): string => text.slice(start + to, start + to + longestSignature);
    if (kind === 'block' || kind === 'value') return declared ?? { name, strength, isBlock: kind === 'block' };
    const isBare = from > 0 && line.slice(0, from).trim() === '';
    // Elsewhere such a line is a loop by a macro, or a call with a block. A constructor has a capital.
    if (kind === 'call' && isBare && !/script|tsx/.test(language ?? '') && !/^[A-Z].*[a-z]/.test(name)) continue;
    const hasBody = kind === 'tag' ? tagBody.test(rest()) : bodyFollows(afterParameters(rest()));
    if (hasBody) return { name, strength, isBlock: true };
    const isTyped = kind === 'call' && afterParameters(rest())?.startsWith(':');
    if (!isBare || isTyped) declared ??= { name, strength: isTyped ? 0.5 : declarationStrength, isBlock: false };
  }
  return declared;
}

const tagBody = /^.*(?:[{<(:]|\r?\n\s*(?:[{:]|where\b))/;

/** What follows the first parentheses. Nothing if they do not close in time. */
function afterParameters(text: string): string | undefined {
  let depth = 0;
  for (let at = text.indexOf('('); at !== -1 && at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x28) depth++;
    else if (code === 0x29 && --depth === 0) return text.slice(at + 1, at + longestLine * 2);
  }
  return undefined;
}

/** A return type, qualifiers and initializers may stand before the brace, on lines of their own too. */
function bodyFollows(tail: string | undefined): boolean {
  return (
    tail !== undefined &&
    /^[ \t]*(?:=>|(?![.,)=?&|+*<>[])[^;\n]*(?:\n\s*(?:[:,]|throws\b|where\b|const\b|__|\w+[({].*[,)}])[^;\n]*)*\s*\{)/.test(
      tail,
    )
  );
}
