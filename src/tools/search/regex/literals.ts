import type { Literal } from '../../../content/odd-cases.ts';
import type { Node } from './syntax.ts';

/** A matching line holds at least one of these. */
export type Clause = readonly Literal[];

const mostAlternatives = 64;

/** What every line that the regex matches must hold. It may say less than it could, but never more. */
export function requiredLiterals(node: Node): Clause[] {
  switch (node.kind) {
    case 'char':
      return ofSequence([node]);
    case 'sequence':
      return ofSequence(node.items);
    case 'repeat':
      return node.min > 0 ? requiredLiterals(node.item) : [];
    case 'choice':
      return ofChoice(node.options.map(requiredLiterals));
    default:
      return [];
  }
}

/** The clause that the fewest lines are likely to meet. */
export function strongest(clauses: readonly Clause[]): Clause | undefined {
  const strength = (clause: Clause): number => Math.min(...clause.map(({ text }) => text.length));
  return clauses.toSorted((a, b) => strength(b) - strength(a))[0];
}

/** Whether the regex matches just the lines that hold its one required literal. */
export function isPlainLiteral(node: Node): boolean {
  if (node.kind !== 'sequence' || node.items.length === 0) return false;
  const [first] = node.items;
  return (
    first?.kind === 'char' &&
    node.items.every((item) => item.kind === 'char' && isSpelledOut(item) && item.fold === first.fold)
  );
}

/** Folding beyond ASCII is left to ripgrep, so such a letter ends a literal. */
function isSpelledOut({ char, fold }: { char: string; fold: boolean }): boolean {
  return !(fold && char > '\x7f' && /[\p{Cased}\p{CWCM}\p{Cn}]/u.test(char));
}

function ofSequence(items: readonly Node[]): Clause[] {
  const clauses: Clause[] = [];
  let run: Literal | undefined;
  for (const item of items) {
    if (item.kind === 'char' && isSpelledOut(item)) {
      if (!run) clauses.push([(run = { text: '', fold: false })]);
      run.text += item.char;
      run.fold ||= item.fold;
    } else if (item.kind !== 'assertion') {
      run = undefined;
      if (item.kind !== 'char') clauses.push(...requiredLiterals(item));
    }
  }
  return clauses;
}

/** Whether a line that meets one clause is sure to meet the other. */
function implies(met: Clause, other: Clause): boolean {
  return met.every((held) => other.some(({ text, fold }) => (fold || !held.fold) && held.text.includes(text)));
}

/** What every option requires, and then that one of them has what it requires most. */
function ofChoice(options: readonly Clause[][]): Clause[] {
  const shared = options[0]!.filter((clause) =>
    options.every((clauses) => clauses.some((own) => implies(own, clause))),
  );
  const each = options.map(strongest);
  const either = new Map(each.flatMap((clause) => clause ?? []).map((literal) => [JSON.stringify(literal), literal]));
  return each.includes(undefined) || either.size > mostAlternatives ? shared : [...shared, [...either.values()]];
}
