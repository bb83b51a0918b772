// Definitions are told by the shape of a line, in any language. Each shape is valid both in JavaScript and for ripgrep.

const modifiers =
  '(?:(?:export|default|declare|pub(?:\\(\\w+\\))?|public|private|protected|internal|static|abstract|final|sealed|open|data|async|unsafe|override|typedef)\\s+)*';

/** How surely a line of each shape defines `name`, surest first. */
function shapesOf(name: string): [strength: number, source: string, body?: RegExp][] {
  const defining =
    'function\\*?|func|fun|fn|def|sub|type|class|interface|trait|protocol|record|module|namespace|macro_rules!';
  return [
    [1, `^\\s*${modifiers}(?:${defining})\\s+${name}(?:[^\\w;,]|$)`],
    [
      1,
      `^\\s*${modifiers}(?:struct|union|enum)\\s+(?:class\\s+)?${name}\\s*(?:[{<(:]|$)`,
      /^.*(?:[{<(:]|\r?\n\s*(?:[{:]|where\b))/,
    ],
    [0.95, `^func \\([^)]*\\) ${name}[(\\[]`],
    [0.95, `^(?:[A-Za-z_][\\w:<>,*& \\t]*[ \\t*&:])?${name} ?\\(`, /^[^;]*\{/],
    [0.9, `^\\s*#\\s*define\\s+${name}(?:\\W|$)`],
    [0.9, `^(?:\\}|typedef .*[ *])\\s*${name};`],
    [0.9, `^${modifiers}(?:const|let|var|val|static)\\s+${name}(?:\\s*[=:,]|\\s+[\\w.*\\[\\]]+\\s*(?:=|$))`],
    [0.8, `^\\s+(?:[\\w<>\\[\\],.?*&]+\\s+)*#?${name}(?:<[^>]*>)?\\([^;]*\\{\\s*$`],
    [0.7, `^(?:[A-Za-z_][\\w* \\t]*[ \\t*])?${name}(?:\\[[^\\]]*\\])*\\s*(?::[^=]*)?=[^=]`],
    [0.4, `^\\s+(?:(?:const|let|var|val)\\s+)?${name}\\s*(?:=[^=]|,?\\s*$)`],
  ];
}

const shapes = shapesOf('([A-Za-z_]\\w*)').map(([strength, source, body]) => ({
  strength,
  body,
  regex: new RegExp(source),
}));
const startsStatement = /^\s*(?:if|else|for|while|switch|catch|return|await|new|go|defer|throw|case|import|with)\b/;
const keywords = new Set(
  `abstract async await auto bool boolean break case catch char class const continue def default defer define do double elif
   else endif enum export extends extern false final finally float fn for from func function goto if ifdef impl implements
   import in include inline int interface let long mut namespace new nil None NULL null package private protected pub public
   range return self short signed sizeof static string struct switch this throw true try type typedef union unsigned use var
   void volatile where while`.split(/\s+/),
);
const longestLine = 240;

export interface Definition {
  name: string;
  strength: number;
}

/** Whether common languages reserve a word. In others it may still be a name. */
export function isKeyword(word: string): boolean {
  return keywords.has(word);
}

/** A regex for the lines that may define an identifier at least so surely. */
export function definitionRegex(identifier: string, least = 0): string {
  return shapesOf(identifier)
    .flatMap(([strength, source]) => (strength >= least ? [source] : []))
    .join('|');
}

/** What the line from `start` to `end` defines, if anything. */
export function definitionAt(text: string, start: number, end: number): Definition | undefined {
  const line = text.slice(start, Math.min(end, start + longestLine)).trimEnd();
  if (startsStatement.test(line)) return undefined;
  for (const { strength, body, regex } of shapes) {
    const found = regex.exec(line);
    if (!found) continue;
    const name = found[1]!;
    if (!body) return { name, strength };
    // In C and its kin only a body tells a definition from a declaration, a call or a return type.
    const hasBody = body.test(text.slice(start, start + 4 * longestLine));
    return { name, strength: hasBody ? strength : 0.3 };
  }
  return undefined;
}

export function isProse(file: string): boolean {
  return /\.(?:md|mdx|markdown|rst|txt|adoc|org|pdf|docx)$|(?:^|\/)README$/i.test(file);
}

/** The heading that the line from `start` to `end` is, in Markdown, AsciiDoc or reStructuredText. */
export function headingAt(text: string, start: number, end: number): [start: number, end: number] | undefined {
  const marks = /^(?:#{1,6}|={1,6}) +(?=\S)/.exec(text.slice(start, Math.min(end, start + 12)));
  if (marks) return [start + marks[0].length, end];
  const isUnderlined =
    end - start > 1 && /^([=~^-])\1{2,}\r?$/m.exec(text.slice(end + 1, end + longestLine))?.index === 0;
  return isUnderlined ? [start, end] : undefined;
}

const borrowed =
  /(?:^|\/)(?:vendor|vendored|third[_-]?party|node_modules|dist|generated)\/|\.min\.\w+$|\.map$|[.-]lock(?:\.\w+)?$/i;
const tests =
  /(?:^|\/)(?:tests?|testing|testdata|__tests__|specs?|fixtures)\/|(?:^|\/)test_[^/]*$|[._-](?:test|spec)\.\w+$/i;

/** What a file's score is multiplied by: a project's own source stands above its tests, and those above borrowed code. */
export function standingOf(file: string, wantsTests = false): number {
  return borrowed.test(file) ? 0.7 : !wantsTests && tests.test(file) ? 0.8 : 1;
}
