import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import { withPlainParentheses } from './matcher.ts';

function starsIn(text: string): number {
  return text.match(/\*+/g)?.length ?? 0;
}

/** Why a glob could make its regex backtrack for long, if it could. */
export function checkGlobCost(glob: string): string | undefined {
  if (glob.length > limits.globLength) return `is longer than ${limits.globLength} characters. Shorten it`;
  if (glob.split('{').length - 1 > limits.globGroups) return `has more than ${limits.globGroups} {…} groups. Use fewer`;
  let costliest = glob;
  for (let depth = 0; depth < limits.globGroups; depth++) {
    costliest = costliest.replace(/\{([^{}]*)\}/g, (_, choices: string) =>
      choices.split(',').reduce((a, b) => (starsIn(b) > starsIn(a) ? b : a)),
    );
  }
  const names = costliest.split('/');
  const stars = Math.max(names.filter((name) => name === '**').length, ...names.map(starsIn));
  return stars > limits.globStars ? `has more than ${limits.globStars} wildcards in a row. Use fewer` : undefined;
}

/** A caller's `glob` argument. */
export interface Glob {
  /** Tests a path with `/` separators, relative to the folder being listed or searched. */
  matches(relative: string): boolean;
  /** What `matches` tests: against the last name alone when `byName`, and inverted when `negated`. */
  regex: RegExp;
  byName: boolean;
  negated: boolean;
}

/** A glob with no slash matches names at any depth; one that starts with `!` excludes. */
export function compileGlob(written: string): Glob {
  const negated = written.startsWith('!');
  const glob = written.slice(negated ? 1 : 0).replace(/\/$/, '/**');
  const leaves = glob.startsWith('/') || glob.split('/').includes('..');
  const fault = leaves
    ? 'leaves the folder. Put the folder in `path`, and make the glob relative to it'
    : checkGlobCost(glob);
  if (fault || glob === '')
    throw new ScopeError('invalid_request', `The glob "${abridge(written, 100)}" ${fault ?? 'is empty'}.`);

  // As syntax, parentheses could repeat without bound.
  const regex = withPlainParentheses(glob);
  const byName = !glob.includes('/');
  const matches = (relative: string): boolean =>
    regex.test(byName ? relative.slice(relative.lastIndexOf('/') + 1) : relative) !== negated;
  return { matches, regex, byName, negated };
}
