import type { Context } from '../context.ts';
import { Invocation, type Flag } from '../invocation.ts';
import { plainLog } from '../listings.ts';
import { mostListed } from '../pathspecs.ts';
import { flagGroups, namesIn } from '../table.ts';
import { workTreeLimit } from './reflog.ts';
import type { Sources } from './sources.ts';

const selects = [...namesIn(flagGroups.commitSelection), '--parents', '--left-right', '--cherry-mark'];
export const namesRefs = ['--all', '--branches', '--tags', '--remotes'];
const noCount: Record<string, string> = { '--max-count': '-1', '--skip': '0' };

/** The commits that a walk starts from. */
export interface Tips {
  /** To follow the flags. */
  revisions: string[];
  /** For `--stdin`, since there may be more refs than a command line holds. */
  input?: string;
}

/**
 * The flags with which a listing walks the very commits that `invocation` prints or, without the count, those and all
 * after them. Their order is kept, since a count undoes an earlier `--no-walk`.
 */
export function selectionOf(invocation: Invocation, isCounted: boolean, others: readonly string[] = []): string[] {
  const flags = invocation.flags.map((flag) =>
    !isCounted && flag.name in noCount ? { ...flag, value: noCount[flag.name] } : flag,
  );
  const implied = invocation.has('--graph') ? ['--topo-order', '--parents'] : [];
  return [
    ...implied,
    ...new Invocation(invocation.name, flags, []).only(...selects, ...Object.keys(noCount), ...others),
  ];
}

/** The same walk, with the commits that `--skip` passes over. */
export function withSkipped(invocation: Invocation): Invocation {
  const skipped = Number.parseInt(invocation.value('--skip') ?? '0');
  if (!(skipped > 0)) return invocation;
  const flags = invocation.flags.map((flag) => {
    const count = Number.parseInt(flag.value ?? '');
    if (flag.name === '--skip') return { ...flag, value: '0' };
    return flag.name === '--max-count' && count >= 0
      ? { ...flag, value: String(Math.min(count + skipped, 2 ** 31 - 1)) }
      : flag;
  });
  return new Invocation(invocation.name, flags, []);
}

const startsWalk = ({ name, isNegated }: Flag): boolean => namesRefs.includes(name) && !isNegated;

export function walksRefs(invocation: Invocation): boolean {
  return invocation.flags.some(startsWalk);
}

/** No ref has such a name. Given no tip at all, git would start from HEAD or fail. */
const noRefs = '--branches=..';

/** Puts ids in the place of `--all` and its like, so that what is printed is what was judged even if a ref moves. */
export async function pinRefs(context: Context, sources?: Sources): Promise<[Context, Tips]> {
  const { invocation, git } = context;
  if (!walksRefs(invocation)) return [context, { revisions: [] }];
  const sets = new Invocation(invocation.name, invocation.flags.filter(startsWalk), []);
  const tips = ['--no-walk=unsorted', ...sets.only(...namesRefs), '--'];
  const input = sources
    ? (await git.text(['log', ...workTreeLimit(context), ...plainLog, '--format=%H %S', ...tips])).replace(
        /^(\w+) (.*)/gm,
        (_, id: string, name: string) => sources.mark(id, name),
      )
    : await git.text(['rev-list', ...tips]);
  const flags = invocation.flags.filter((flag) => !startsWalk(flag));
  const pinned = { ...context, invocation: new Invocation(invocation.name, flags, []) };
  if (input === '') return [pinned, { revisions: [noRefs] }];
  if (invocation.name !== 'shortlog') return [pinned, { revisions: ['--stdin'], input }];
  // It has no `--stdin`. It prints nothing of a file, so too many refs to name can stay as they are.
  const ids = input.trim().split('\n');
  return ids.length > mostListed ? [context, { revisions: [] }] : [pinned, { revisions: ids }];
}
