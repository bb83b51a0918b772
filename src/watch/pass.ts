import { pacer } from '../base/pace.ts';
import { childOf } from '../base/paths.ts';
import type { Host } from '../repo/start-git.ts';
import type { Branch } from './branch.ts';
import type { Chore, Chores } from './chores.ts';
import type { Leaf } from './leaf.ts';
import { readIgnoreFile } from './outer-rules.ts';
import { vanished, type Look, type Sighting } from './sighting.ts';
import { Stamper } from './stamper.ts';
import type { Tree } from './tree.ts';
import { WorkTree } from './work-tree.ts';

export interface PassOptions {
  look: Look;
  /** Its signal ends the pass. */
  host: Host;
  /** Whether anyone cares about contents. Until then no file is stamped, which halves the first pass. */
  stamps: boolean;
}

/** One folder's turn in a pass. */
interface Visit {
  branch: Branch;
  chore: Chore;
  ctimeMs: number;
  rulesChanged: boolean;
  allExcluded: boolean;
}

/** Brings the tree in line with the disk, in the folders that have a chore and in those that this uncovers. */
export class Pass {
  readonly #stamper: Stamper | undefined;
  readonly #toLeave = new Set<Branch>();

  constructor(
    private readonly tree: Tree,
    private readonly chores: Chores,
    private readonly options: PassOptions,
  ) {
    this.#stamper = options.stamps ? new Stamper(tree) : undefined;
  }

  async run(): Promise<void> {
    const pace = pacer(this.options.host.signal);
    do {
      // A map's iterator also yields what is added meanwhile, so new folders are read shallow first.
      for (const [branch, chore] of this.chores) {
        const pending = this.#visit(branch, chore) ?? pace();
        if (pending) await pending;
        this.chores.delete(branch);
      }
      this.#stamper?.addOtherNames(this.chores);
      await this.#addRetracked();
    } while (this.chores.size > 0);
    for (const branch of this.#toLeave) {
      if (branch.state !== 'removed' && !this.tree.shouldEnter(branch.leaf, branch.parent!)) this.tree.leave(branch);
    }
  }

  /** Git lists the tracked paths while the folders are being read. Those that it sheds new light on are read again. */
  async #addRetracked(): Promise<void> {
    for (const { workTree } of this.tree.workTreeTops) {
      const { tracked } = workTree!;
      if (!(await tracked.catchUp())) continue;
      for (const branch of this.tree.branches) {
        const isMisjudged = (leaf: Leaf): boolean => leaf.excluded && leaf.ignored === tracked.has(branch.prefix, leaf);
        if (branch.rules?.workTree.tracked === tracked && branch.leaves.some(isMisjudged)) this.chores.list(branch);
      }
    }
  }

  /** Only the top of a work tree takes a wait. */
  #visit(branch: Branch, chore: Chore): Promise<void> | undefined {
    const { tree } = this;
    if (branch.state === 'removed') return undefined;
    const isNew = branch.state === 'unread' || branch.state === 'beyond-limit';
    if (isNew && branch.parent && tree.isFull && !tree.leadsToPin(branch.path)) {
      tree.setState(branch, 'beyond-limit');
      return undefined;
    }

    const sighting = this.options.look(branch, chore);
    if (branch.unwatch) tree.unwatched.delete(branch);
    else tree.unwatched.add(branch);
    const isTop = sighting.hasGit && !branch.leaf.ignored;
    if (sighting.isWhole && (isTop || !branch.parent)) {
      branch.workTree ??= new WorkTree(branch.real, branch.parent && tree.top.workTree);
      tree.workTreeTops.add(branch);
      return branch.workTree.refresh(isTop, this.options.host).then(() => this.#apply(branch, chore, sighting));
    }
    if (sighting.isWhole && tree.workTreeTops.delete(branch)) branch.workTree = undefined;
    this.#apply(branch, chore, sighting);
    return undefined;
  }

  #apply(branch: Branch, chore: Chore, sighting: Sighting): void {
    const { tree } = this;
    const { found, ctimeMs } = sighting;
    const rulesBefore = branch.rules;
    if (sighting.isWhole) {
      const inherited = branch.workTree?.rules ?? branch.parent!.rules!;
      // A sketch often finds nothing for the rules to judge.
      const hasOwn = sighting.hasIgnoreFile && found.length > 0;
      const own = hasOwn ? readIgnoreFile(childOf(branch.real, '.gitignore')) : '';
      branch.rules = inherited.with(branch.prefix, own, rulesBefore);
      if (branch.misnamed.length + sighting.misnamed.length > 0) tree.touch();
      branch.misnamed = sighting.misnamed;
    }
    for (const leaf of vanished(branch, chore, sighting)) tree.remove(branch, leaf, ctimeMs);
    tree.setState(branch, sighting.state, ctimeMs);

    const rulesChanged = branch.rules !== rulesBefore;
    const visit = { branch, chore, ctimeMs, rulesChanged, allExcluded: branch.excludedAt !== undefined };
    const { isEmpty } = branch;
    const added = found.filter((leaf) => {
      const known = isEmpty ? undefined : branch.get(leaf.name);
      this.#update(visit, known ?? leaf, !known);
      return !known;
    });
    branch.add(added);
    tree.entryCount += added.length;
    branch.isQuiet = false;
  }

  #update(visit: Visit, leaf: Leaf, isNew: boolean): void {
    const { tree } = this;
    const { branch, chore } = visit;
    const isFolder = leaf.type === 'directory';
    const excluded = visit.allExcluded || branch.rules!.excludes(branch.prefix, leaf.name, isFolder);
    const ignored = excluded && !branch.rules!.workTree.tracked.has(branch.prefix, leaf);
    const wasIgnored = leaf.ignored;
    const judgedAnew = visit.rulesChanged || leaf.excluded !== excluded || wasIgnored !== ignored;
    if (!isNew && ignored && !wasIgnored) tree.record(branch, leaf, 'deleted', undefined);
    leaf.excluded = excluded;
    leaf.ignored = ignored;

    const isNamed = chore.names?.has(leaf.name) ?? false;
    const isModified = !isFolder && (this.#stamper?.isModified(branch, leaf, chore) ?? isNamed);
    const ctimeMs = leaf.stamp?.ctimeMs ?? visit.ctimeMs;
    if (isNew || (wasIgnored && !ignored)) tree.record(branch, leaf, 'created', ctimeMs);
    else if (isModified) tree.record(branch, leaf, 'modified', ctimeMs);
    if (!isFolder) return;

    if (!tree.shouldEnter(leaf, branch)) {
      if (leaf.branch) this.#toLeave.add(leaf.branch);
      // One last look tells what has been deleted from what has merely become ignored.
      if (leaf.branch && !wasIgnored) this.chores.list(leaf.branch);
    } else if (!leaf.branch) {
      if (!isNew) tree.hasWidened = true;
      // What a pin uncovers is no news.
      this.chores.list(tree.enter(leaf, branch, branch.isQuiet || (!isNew && ignored)));
    } else if (chore.renew || isNamed) this.chores.renew(leaf.branch);
    else if (judgedAnew) this.chores.list(leaf.branch);
  }
}
