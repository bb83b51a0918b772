import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import { platform } from '../system/platform.ts';
import type { TrashStep } from './arrange.ts';
import { nodesIn, treeOf, type Draft, type DraftNode } from './draft.ts';
import { canAppendTo } from './in-place.ts';
import { tailOf } from './scan.ts';
import { isInTrash } from './trash.ts';

export interface NetChange {
  /** Meant to happen at once. None lies below another, except that a file may be written in place before it moves. */
  steps: TrashStep[];
  /** Folders that those steps leave empty, and that are to go too. */
  emptied: string[];
}

type Maybe = DraftNode | undefined;

/**
 * The steps that make the disk what a draft is. What is on the disk already is moved by a rename, unless it must leave or
 * enter a tree that is replaced as a whole. Then it is copied with that tree.
 */
export function netSteps(disk: Draft, draft: Draft): NetChange {
  for (;;) {
    const comparison = new Comparison(draft);
    for (const [top, node] of draft.tops) if (!isInTrash(top)) comparison.visit(top, disk.tops.get(top), node);
    if (comparison.blocked.length === 0) return comparison;
    for (const top of comparison.blocked) for (const [, node] of nodesIn(top)) node.isIntact = false;
  }
}

/** Gives files their content of the draft where they are now, unless one of the steps replaces or removes them. */
export function stepsInPlace(disk: Draft, files: Iterable<DraftNode>, steps: readonly TrashStep[]): TrashStep[] {
  const replaced = new Set(steps.filter(({ before }) => before.length > 0).map((step) => step.path));
  return [...files].flatMap((file) => {
    const real = file.origin!;
    if ([real, ...ancestorsOf(real)].some((each) => replaced.has(each))) return [];
    const old = disk.get(real)!;
    return old.entry === file.entry
      ? tailStep(real, old, file)
      : { path: real, before: treeOf(old), after: treeOf(file) };
  });
}

export function tailStep(real: string, old: DraftNode, { tail }: DraftNode): TrashStep {
  const { at, bytes } = tail!;
  const file = { ...old.entry, path: '' };
  const after = [{ ...file, size: bytes.length, content: () => [bytes], hash: undefined }];
  return { path: real, before: [tailOf(real, file, at)], after, tailAt: at };
}

class Comparison implements NetChange {
  readonly steps: TrashStep[] = [];
  readonly emptied: string[] = [];
  /** What cannot be renamed after all. The steps hold only if there is none. */
  readonly blocked: DraftNode[] = [];
  /** The origins of what is renamed, and the places that it goes to. */
  readonly #leaving = new Set<string>();
  readonly #arriving = new Set<string>();
  /** For each folder, what is renamed out of it, and what into it. */
  readonly #leavingBelow = new Map<string, DraftNode[]>();
  readonly #arrivingBelow = new Map<string, DraftNode[]>();
  /** By their origins: the places in the trash that trees go back to. */
  readonly #trashed = new Map<string, string>();

  constructor(private readonly draft: Draft) {
    for (const [top, node] of draft.tops) {
      if (!isInTrash(top)) this.#findMoves(top, node);
      else if (node?.isIntact && !isInTrash(node.origin!)) this.#trashed.set(node.origin!, top);
    }
  }

  visit(real: string, onDisk: Maybe, wanted: Maybe): void {
    if (wanted?.isIntact && wanted.origin === real) return;
    const old = this.#leaving.has(real) ? undefined : onDisk;
    if (this.#arriving.has(real)) {
      const origin = wanted!.origin!;
      this.#replace(real, old, wanted, isInTrash(origin) ? { trash: origin } : { from: origin });
    } else if (this.#canEnter(real, onDisk, wanted)) {
      if (!wanted) this.emptied.push(real);
      for (const name of new Set([...(old?.children?.keys() ?? []), ...(wanted?.children?.keys() ?? [])]))
        this.visit(childOf(real, name), old?.children?.get(name), wanted?.children?.get(name));
    } else if (
      old &&
      wanted?.tail &&
      wanted.origin === real &&
      wanted.entry === old.entry &&
      canAppendTo(real, old.entry)
    ) {
      this.steps.push(tailStep(real, old, wanted));
    } else {
      for (const node of this.#arrivingBelow.get(real) ?? []) this.blocked.push(node);
      if (old || wanted) this.#replace(real, old, wanted, { trash: wanted ? undefined : this.#trashed.get(real) });
    }
  }

  #replace(real: string, old: Maybe, wanted: Maybe, source: Pick<TrashStep, 'from' | 'trash'>): void {
    for (const node of (old && this.#leavingBelow.get(real)) ?? []) this.blocked.push(node);
    this.steps.push({ path: real, before: treeOf(old), after: treeOf(wanted), ...source });
  }

  /** Whether steps below a folder can do. One that comes or goes by itself must be as any new folder is. */
  #canEnter(real: string, old: Maybe, wanted: Maybe): boolean {
    if (this.#leaving.has(real)) return false;
    if (old?.children && wanted?.origin === real) return true;
    const hasMoves = (old && this.#leavingBelow.has(real)) || (wanted && this.#arrivingBelow.has(real));
    return hasMoves === true && [old, wanted].every((node) => !node || this.#isPlainFolder(real, node));
  }

  #isPlainFolder(
    real: string,
    { entry: { type, mode, uid, gid, xattrs, readXattrs, isGitDirectory } }: DraftNode,
  ): boolean {
    const isOurs = uid === undefined || (uid === (process.getuid?.() ?? uid) && gid === (process.getgid?.() ?? gid));
    const isUsual = platform.isWindows || mode === this.draft.folderModeAt(real);
    return type === 'directory' && isUsual && isOurs && !isGitDirectory && !(xattrs ?? readXattrs?.());
  }

  #findMoves(real: string, node: Maybe): void {
    if (!node?.isIntact) {
      for (const [name, child] of node?.children ?? []) this.#findMoves(childOf(real, name), child);
      return;
    }
    const origin = node.origin!;
    // A tree leaves the trash whole or not at all, since its record may still be undone.
    if (origin === real || ancestorsOf(origin).some(isInTrash)) return;
    this.#leaving.add(origin);
    this.#arriving.add(real);
    for (const [below, end] of [
      [this.#leavingBelow, origin],
      [this.#arrivingBelow, real],
    ] as const)
      for (const folder of ancestorsOf(end)) (below.get(folder) ?? below.set(folder, []).get(folder)!).push(node);
  }
}
