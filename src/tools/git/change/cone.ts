import { isAtOrBelow, parentOf } from '../../../base/relative-paths.ts';
import type { Git } from '../../../repo/git.ts';
import { entriesOf, pathOfEntry, type Delta, type LiveSnapshot } from '../../../repo/snapshot.ts';
import type { Context } from '../context.ts';
import { unquote } from '../quoting.ts';
import type { Plan } from './plan.ts';

export async function coneFolders(git: Git): Promise<string[]> {
  return (await git.text(['sparse-checkout', 'list'])).split('\n').filter(Boolean).map(unquote);
}

/** Tells whether a sparse checkout of some folders has the files that lie directly in a folder. */
export function keptBy(cone: readonly string[]): (folder: string) => boolean {
  return (folder) => folder === '' || cone.some((each) => isAtOrBelow(folder, each) || isAtOrBelow(each, folder));
}

const isSkipped = (entry: string): boolean => /^[Ss]/.test(entry);

/** Whenever git checks anything out in a sparse checkout, it applies the patterns anew to every path. */
function appliesPatterns({ git }: Context, { checkout, movesBranch }: Plan): boolean {
  return git.config.isOn('core.sparsecheckout') && (checkout !== undefined || movesBranch === true);
}

/** The files that git may so remove, or write, in passing. Only those of a cone can be foreseen. */
export async function outOfPlace(context: Context, plan: Plan, before: LiveSnapshot): Promise<string[]> {
  const { git, scope } = context;
  const entries = appliesPatterns(context, plan) ? entriesOf(before) : [];
  if (entries.length === 0) return [];
  const isCone = git.config.isOn('core.sparsecheckoutcone');
  const isKept = isCone ? keptBy(await coneFolders(git).catch(() => [])) : undefined;
  const folders = new Map<string, { exists: boolean; isKept: boolean | undefined }>();
  return entries.flatMap((entry) => {
    const path = pathOfEntry(entry);
    const parent = parentOf(path);
    if (!folders.has(parent)) folders.set(parent, { exists: !!scope.stat(parent), isKept: isKept?.(parent) });
    const folder = folders.get(parent)!;
    return folder.isKept === isSkipped(entry) || (isSkipped(entry) && folder.exists && scope.stat(path)) ? path : [];
  });
}

/** The files that git has so removed or written, whatever the patterns are. */
export function movedByPatterns(context: Context, plan: Plan, { before, after }: Delta): string[] {
  if (!appliesPatterns(context, plan)) return [];
  const wasSkipped = new Map(before.entries.map((entry) => [pathOfEntry(entry), isSkipped(entry)]));
  return after.entries
    .filter((entry) => wasSkipped.get(pathOfEntry(entry)) === !isSkipped(entry))
    .filter((entry) => isSkipped(entry) === !context.scope.stat(pathOfEntry(entry)))
    .map(pathOfEntry);
}
