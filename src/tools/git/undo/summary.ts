// Says what an undo puts back.
import { pathsOf } from '../../../journal/history.ts';
import type { ChangeContext } from '../../../journal/transaction.ts';
import { differingKeys, type Snapshot } from '../../../repo/snapshot.ts';
import type { Recorded } from './attachment.ts';
import { isConfig } from './rewind.ts';

const refsNamed = 5;

export function notesOn(wanted: Snapshot, present: Snapshot): string[] {
  const parts = partsOf(wanted, present, refsNamed);
  return parts.length > 0 ? [`Git's part: ${parts.join(', ')}.`] : [];
}

/** One question for the files and for git's part. */
export function confirmCutShort(
  { confirm }: ChangeContext,
  commands: readonly Recorded[],
  wanted: Snapshot,
  present: Snapshot,
): void {
  const cut = commands.filter(({ version, change }) => version === 3 || !change.after);
  const hasOtherConfig = differingKeys(wanted.files, present.files).some(isConfig);
  const parts = [
    ...(cut.some(({ change }) => pathsOf(change).length > 0) ? ['its files'] : []),
    ...partsOf(wanted, present, Infinity, '(which did not exist then)'),
    ...(hasOtherConfig ? ['the config'] : []),
  ];
  if (cut.length === 0 || parts.length === 0) return;
  const names = cut.map(({ change }) => `\`${change.summary}\``).join(' and ');
  confirm(
    `${names} in ${cut[0]!.top} was cut short, so later work cannot be told from its own. Put back what was there before it? That covers: ${parts.join(', ')}.`,
    'The user can run `scopefs undo ID --yes`.',
  );
}

function partsOf(wanted: Snapshot, present: Snapshot, most: number, absent = 'removed'): string[] {
  const refs = differingKeys(wanted.refs, present.refs).filter((name) => name.startsWith('refs/'));
  return [
    ...(wanted.head === present.head ? [] : [`HEAD to ${wanted.head.replace('ref: refs/heads/', '')}`]),
    ...refs
      .slice(0, most)
      .map((name) =>
        wanted.refs[name] ? `${name} to ${wanted.refs[name].replace(/^(\w{12})\w+$/, '$1')}` : `${name} ${absent}`,
      ),
    ...(refs.length > most ? [`${refs.length - most} more refs`] : []),
    ...(wanted.entries.length + present.entries.length > 0 ? ['the index'] : []),
  ];
}
