// Says what an undo puts back.
import { pathsOf } from '../../../journal/history.ts';
import type { ChangeContext } from '../../../journal/transaction.ts';
import { spokenRef, spokenTarget } from '../../../repo/ref-name.ts';
import { differingKeys, type Snapshot } from '../../../repo/snapshot.ts';
import type { Recorded } from './attachment.ts';
import { isConfig } from './rewind.ts';

const refsNamed = 5;

export function notesOn(wanted: Snapshot, present: Snapshot): string[] {
  const refs = differingRefs(wanted, present);
  const fateOf = (old?: string): string => (old ? `goes back to ${spokenTarget(old)}` : 'is removed');
  const parts = [
    ...(wanted.head === present.head ? [] : [`HEAD ${fateOf(wanted.head)}`]),
    ...refs.slice(0, refsNamed).map((name) => `${spokenRef(name)} ${fateOf(wanted.refs[name])}`),
    ...(refs.length > refsNamed ? [`${refs.length - refsNamed} more refs go back`] : []),
    ...(hasEntries(wanted, present) ? ['what was staged is restored'] : []),
  ];
  return parts.length > 0 ? [`In git, ${new Intl.ListFormat('en').format(parts)}.`] : [];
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
    ...partsOf(wanted, present),
    ...(hasOtherConfig ? ['the config'] : []),
  ];
  if (cut.length === 0 || parts.length === 0) return;
  const names = cut.map(({ change }) => `\`${change.summary}\``).join(' and ');
  confirm(
    `${names} in ${cut[0]!.top} was cut short, so later work cannot be told from its own. Put back what was there before it? That covers: ${parts.join(', ')}.`,
    'The user can run `scopefs undo ID --yes`.',
  );
}

const differingRefs = (wanted: Snapshot, present: Snapshot): string[] =>
  differingKeys(wanted.refs, present.refs).filter((name) => name.startsWith('refs/'));

const hasEntries = (wanted: Snapshot, present: Snapshot): boolean => wanted.entries.length + present.entries.length > 0;

function partsOf(wanted: Snapshot, present: Snapshot): string[] {
  return [
    ...(wanted.head === present.head ? [] : [`HEAD to ${wanted.head.replace('ref: refs/heads/', '')}`]),
    ...differingRefs(wanted, present).map((name) =>
      wanted.refs[name]
        ? `${name} to ${wanted.refs[name].replace(/^(\w{12})\w+$/, '$1')}`
        : `${name} (which did not exist then)`,
    ),
    ...(hasEntries(wanted, present) ? ['the index'] : []),
  ];
}

export function notesOnHooks(commands: readonly Recorded[]): string[] {
  const runs = commands.flatMap((each) => (each.version === 2 && each.hooks) || []);
  if (runs.length === 0) return [];
  const ids = runs.flatMap(({ undoId }) => undoId ?? []);
  const rest = ids.length > 0 ? ` Their changes to uncommitted files have their own undo: ${ids.join(', ')}.` : '';
  return [`Hooks ran. This does not take back files that they made, or changed without staging them.${rest}`];
}
