import { pacer } from '../base/pace.ts';
import { childOf } from '../base/paths.ts';
import { peek } from '../files/real-path.ts';
import type { Branch, Leaf } from './branch.ts';
import type { Chore, Chores } from './chores.ts';
import { look, type Sighting, type Watch } from './sighting.ts';
import { join, type ItemType } from './snapshot.ts';
import { restamp } from './stamp.ts';
import type { Tree } from './tree.ts';
import { readIgnoreFile, WorkTree } from './work-tree.ts';

export interface PassOptions {
  watch: Watch;
  /** Whether anyone cares about contents. Until then no file is stamped, which halves the first pass. */
  stamps: boolean;
  signal: AbortSignal;
}

/** One folder's turn in a pass. */
interface Visit {
  branch: Branch;
  chore: Chore;
  ctimeMs: number;
  rulesChanged: boolean;
}

/** Brings the tree in line with the disk, in the folders that have a chore and in those that this uncovers. */
export class Pass {
  /** Inodes just seen to have several names. Their other names may be in the tree, unaware. */
  readonly #newlyLinked = new Set<number>();

  constructor(
    private readonly tree: Tree,
    private readonly chores: Chores,
    private readonly options: PassOptions,
  ) {}

  async run(): Promise<void> {
    const pace = pacer(this.options.signal);
    // A map's iterator also yields what is added meanwhile, so new folders are read shallow first.
    for (const [branch, chore] of this.chores) {
      if (branch.state !== 'removed') await this.#visit(branch, chore);
      await pace();
      this.chores.delete(branch);
      if (this.chores.size === 0) this.#findOtherNames();
    }
  }

  async #visit(branch: Branch, chore: Chore): Promise<void> {
    const { tree } = this;
    const isNew = branch.state === 'unread' || branch.state === 'beyond-limit';
    if (isNew && branch.parent && tree.isFull && !tree.leadsToPin(branch.path))
      return tree.setState(branch, 'beyond-limit');

    const sighting = look(branch, chore, this.options.watch);
    const { types, ctimeMs } = sighting;
    if (branch.unwatch) tree.unwatched.delete(branch);
    else tree.unwatched.add(branch);

    const rulesBefore = branch.rules;
    if (sighting.isWhole) {
      if (sighting.hasGit || branch.workTree || !branch.parent) await this.#openWorkTree(branch, sighting);
      const inherited = branch.workTree?.rules ?? branch.parent!.rules!;
      const own = types.get('.gitignore') === 'file' ? readIgnoreFile(childOf(branch.real, '.gitignore')) : '';
      branch.rules = inherited.with(branch.prefix, own, rulesBefore);
      for (const name of branch.leaves.keys()) if (!types.has(name)) tree.remove(branch, name, ctimeMs);
      if (branch.misnamed.length + sighting.misnamed.length > 0) tree.touch();
      branch.misnamed = sighting.misnamed.map((name) => join(branch.path, name));
    }
    tree.setState(branch, sighting.state, ctimeMs);

    const rules = branch.rules!;
    const visit = { branch, chore, ctimeMs, rulesChanged: rules !== rulesBefore };
    const allExcluded = branch.excludedAt !== undefined;
    for (const [name, type] of types) {
      const known = branch.leaves.get(name);
      if (known && known.type !== type) tree.remove(branch, name, ctimeMs);
      if (type === undefined) continue;
      const excluded = allExcluded || rules.excludes(branch.prefix, name, type === 'directory');
      const isTracked = excluded && (await rules.workTree.tracks(branch.prefix + name, type === 'directory'));
      this.#update(visit, name, type, excluded, excluded && !isTracked);
    }
    branch.isQuiet = false;
  }

  async #openWorkTree(branch: Branch, { hasGit }: Sighting): Promise<void> {
    const isTop = hasGit && !branch.leaf.ignored;
    if (branch.parent && !isTop) branch.workTree = undefined;
    else if (branch.workTree?.isCurrent(isTop) !== true) branch.workTree = await WorkTree.open(branch.real, isTop);
    if (branch.workTree) this.tree.workTreeTops.add(branch);
    else this.tree.workTreeTops.delete(branch);
  }

  #update(visit: Visit, name: string, type: ItemType, excluded: boolean, ignored: boolean): void {
    const { tree } = this;
    const { branch, chore } = visit;
    const known = branch.leaves.get(name);
    const leaf = known ?? branch.add(name, type);
    const wasIgnored = leaf.ignored;
    const judgedAnew = visit.rulesChanged || leaf.excluded !== excluded || wasIgnored !== ignored;
    if (known && ignored && !wasIgnored) tree.record(branch, leaf, 'deleted', undefined);
    leaf.excluded = excluded;
    leaf.ignored = ignored;

    const isModified = type !== 'directory' && this.#isModified(visit, name, leaf);
    const ctimeMs = leaf.stamp?.ctimeMs ?? visit.ctimeMs;
    if (!known) tree.entryCount++;
    if (!known || (wasIgnored && !ignored)) tree.record(branch, leaf, 'created', ctimeMs);
    else if (isModified) tree.record(branch, leaf, 'modified', ctimeMs);
    if (type !== 'directory') return;

    if (!tree.shouldEnter(leaf, branch)) {
      if (leaf.branch) tree.leave(leaf.branch);
    } else if (!leaf.branch) {
      if (known) tree.hasWidened = true;
      // What a pin uncovers is no news.
      this.chores.list(tree.enter(leaf, branch, branch.isQuiet || (known !== undefined && ignored)));
    } else if (chore.renew || chore.names.has(name)) this.chores.renew(leaf.branch);
    else if (judgedAnew) this.chores.list(leaf.branch);
  }

  #isModified({ branch, chore }: Visit, name: string, leaf: Leaf): boolean {
    const wrote = chore.names.get(name);
    const isNamed = wrote !== undefined;
    const before = leaf.stamp;
    if (!this.options.stamps || (before && !isNamed && !chore.restat)) return isNamed;
    const real = childOf(branch.real, name);
    const stats = peek(real);
    if (!stats) return isNamed;

    const isLinked = stats.nlink > 1;
    if (isLinked && !this.tree.linked.has(leaf)) this.#newlyLinked.add(stats.ino);
    if (isLinked) this.tree.linked.set(leaf, branch);
    else if (before) this.tree.linked.delete(leaf);
    const isUnreported = isLinked || !branch.unwatch || before?.digest !== undefined;
    leaf.stamp = restamp(before, stats, isUnreported ? () => real : undefined);
    return wrote === true || (leaf.stamp !== before && (before !== undefined || isNamed));
  }

  #findOtherNames(): void {
    if (this.#newlyLinked.size === 0) return;
    for (const branch of this.tree.branches) {
      for (const [name, leaf] of branch.leaves) {
        if (leaf.stamp && this.#newlyLinked.has(leaf.stamp.ino) && !this.tree.linked.has(leaf))
          this.chores.name(branch, name, false);
      }
    }
    this.#newlyLinked.clear();
  }
}
