import { invalidRequest } from './errors.ts';
import { abridge, didYouMean } from './text.ts';

/** The tool or prompt of a name, or an error that lists those there are. */
export function findNamed<Item extends { name: string }>(kind: string, items: readonly Item[], name: string): Item {
  const found = items.find((each) => each.name === name);
  if (found) return found;
  const names = items.map((each) => each.name);
  throw invalidRequest(
    `There is no ${kind} "${abridge(name, 80)}".${didYouMean(name, names)} The ${kind}s are: ${names.join(', ')}.`,
  );
}
