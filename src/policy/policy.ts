import path from 'node:path';
import { isWithin } from '../base/paths.ts';
import type { Matcher } from './matcher.ts';
import { foldForDenial } from './names.ts';
import type { Capability, Right, Root, Rule, RuleKind } from './rule.ts';
import type { SecretKind } from './secrets.ts';

/** What is at a path, or is to be put there. */
export type EntryType = 'file' | 'directory' | 'symlink';

export type Visibility = 'open' | 'ancestor' | 'hidden';

/** Why a right is missing: a rule that takes it, no grant that gives it, or a path in no root. */
export type Refusal = Rule | { kind: 'ungranted'; right: Right } | { kind: 'outside' };

/** Whether only built-in protection stands in the way, which a confirmation can sometimes lift. */
export function isProtection(refusal: Refusal): boolean {
  return refusal.kind === 'unreadable' || refusal.kind === 'unwritable';
}

export interface PolicyParts {
  roots: readonly Root[];
  grants: Matcher;
  denials: Matcher;
  /** The paths that `execute` names exactly. Those that are files are the programs that may run. */
  namedExactly: readonly string[];
  capabilities: ReadonlySet<Capability>;
  /** The patterns of each right, as written. */
  granted: Readonly<Record<Right, readonly string[]>>;
  /** Whether `--read-only` is set. */
  readOnly: boolean;
  /** Whether a permissions file gave the rules. Denials name the grant or the flag accordingly. */
  fromFile: boolean;
  /** Whether what is at a path with an ambiguous name is a secret. Without it, all such are. */
  holdsSecret?(absolute: string, kind: SecretKind): boolean;
}

const linkOnTheWay: Rule = {
  kind: 'unwritable',
  text: 'a link on the way to protected files',
  risk: 'decides which files are protected, and those may hold secrets or run code',
};

/** Completes "it …", for what built-in protection covers. */
export function riskOf(refusal: Refusal): string {
  if ('risk' in refusal && refusal.risk !== undefined) return refusal.risk;
  return refusal.kind === 'unreadable' ? 'may hold secrets' : 'can make a host, a shell or git run code';
}

const linkCouldRedirect: readonly RuleKind[] = ['unreadable', 'ambiguous', 'unwritable', 'closed', 'frozen'];

/** One client's rights. It is immutable, and judges absolute, normal paths by name, but for the few ambiguous ones. */
export class Policy {
  readonly roots: readonly Root[];
  readonly #namedExactly: readonly string[];

  constructor(readonly parts: PolicyParts) {
    this.roots = parts.roots;
    this.#namedExactly = parts.namedExactly.map((each) => foldForDenial(each));
  }

  /** The outermost root that holds the path. */
  rootOf(absolute: string): Root | undefined {
    let found: Root | undefined;
    for (const root of this.roots)
      if (isWithin(absolute, root.path) && !(found && isWithin(root.path, found.path))) found = root;
    return found;
  }

  allows(right: Right, absolute: string, type: EntryType = 'file'): boolean {
    return this.refusal(right, absolute, type) === undefined;
  }

  /**
   * Built-in protection is named last, so when it is the answer, nothing else stands in the way. `contentAt` says where
   * on the disk the content for an ambiguous name is, if it is not there yet; giving nothing counts it as a secret.
   */
  refusal(
    right: Right,
    absolute: string,
    type: EntryType = 'file',
    contentAt?: (named: string) => string | undefined,
  ): Refusal | undefined {
    if (!this.rootOf(absolute)) return { kind: 'outside' };
    const { covering: taken, open, suspects } = this.parts.denials.match(absolute);
    const given = this.parts.grants.match(absolute).covering;
    const firm = taken.closed ?? taken.deny;
    if (firm) return firm;
    if (!given.read) return { kind: 'ungranted', right: 'read' };
    if (right !== 'read') {
      if (taken['read-only']) return taken['read-only'];
      if (!given[right]) return { kind: 'ungranted', right };
    }
    if (right === 'write') {
      if (taken.frozen) return taken.frozen;
      if (type !== 'directory' && this.#leadsToProgram(absolute))
        return { kind: 'frozen', text: 'a path named in `execute`' };
      const pin =
        type === 'symlink' && !this.parts.denials.match(path.dirname(absolute)).covering.pinned && taken.pinned;
      if (pin && !pin.lift)
        return { kind: 'frozen', text: `a link on the way to what the deny rule "${pin.text}" covers` };
      if (pin && !taken.unprotect) return { ...linkOnTheWay, lift: pin.lift };
      // A link at `.claude` would make `.claude/settings.json` a name for some unprotected file.
      const redirected =
        type === 'symlink' &&
        linkCouldRedirect.filter((kind) => open.some((node) => !node.repeats && node.kindsBelow.has(kind)));
      if (redirected && redirected.length > 0) {
        if (redirected.includes('closed') || redirected.includes('frozen'))
          return { kind: 'frozen', text: "a link on the way to scopefs's own files" };
        if (!taken.unprotect) return linkOnTheWay;
      }
    }
    if (taken.unprotect) return undefined;
    const named = (right === 'write' ? taken.unwritable : undefined) ?? taken.unreadable;
    if (named || !suspects) return named;
    const secret = suspects.find(({ rule, path: suspect }) => {
      const source = contentAt ? contentAt(suspect) : suspect;
      return source === undefined || (this.parts.holdsSecret?.(source, rule.secretKind!) ?? true);
    });
    return (
      secret && { kind: 'unreadable', text: secret.rule.text, ...(secret.rule.lift && { lift: secret.rule.lift }) }
    );
  }

  /**
   * Makes a test that passes only names which are readable in a folder, whatever they hold. Most are, and it takes a small
   * part of the time of `refusal`.
   */
  plainlyReadableIn(folder: string): (name: string) => boolean {
    const { grants, denials } = this.parts;
    const { covering, suspects } = denials.match(folder);
    const isOpen = this.rootOf(folder) && grants.match(folder).covering.read;
    return isOpen && !(covering.closed ?? covering.deny ?? covering.unreadable ?? suspects)
      ? denials.unmatchedIn(folder)
      : () => false;
  }

  /** Whether a `deny` or an `unprotect` may make a name readable in one folder and not in another. */
  get dependsOnPlace(): boolean {
    return this.roots.some((root) =>
      this.parts.denials
        .match(root.path)
        .open.some((node) => node.kindsBelow.has('deny') || node.kindsBelow.has('unprotect')),
    );
  }

  isUnprotected(absolute: string): boolean {
    return this.parts.denials.match(absolute).covering.unprotect !== undefined;
  }

  /** For a file whose protection depends on what it holds: how `looksSecret` is to judge that. */
  contentDecides(absolute: string): SecretKind | undefined {
    const { covering, suspects } = this.parts.denials.match(absolute);
    return covering.unprotect ? undefined : suspects?.at(-1)?.rule.secretKind;
  }

  /** Whether any grant could match in a root. */
  mayReadIn(root: Root): boolean {
    const { covering, open } = this.parts.grants.match(root.path);
    const isGranted = covering.read ?? open.some((node) => node.kindsBelow.has('read'));
    return Boolean(isGranted) && this.visibilityOf(root.path) !== 'hidden';
  }

  /** The grant that gives a right, for showing to the user. */
  grantOf(right: Right, absolute: string): Rule | undefined {
    return this.parts.grants.match(absolute).covering[right];
  }

  /**
   * How much of a folder shows. `open`: the folder is named freely (its entries are still judged one by one).
   * `ancestor`: a grant may match below it, and it shows only if something readable is really there.
   */
  visibilityOf(folder: string): Visibility {
    const refusal = this.refusal('read', folder, 'directory');
    if (!refusal) return 'open';
    if (refusal.kind !== 'ungranted' && refusal.kind !== 'unreadable') return 'hidden';
    if (refusal.kind === 'unreadable') {
      const liftedBelow = this.parts.denials
        .match(folder)
        .open.some((node) => !node.repeats && node.kindsBelow.has('unprotect'));
      return liftedBelow ? 'ancestor' : 'hidden';
    }
    const { covering, open } = this.parts.grants.match(folder);
    if (covering['read-inside'] || this.roots.some((root) => root.path === folder)) return 'open';
    return open.some((node) => node.kindsBelow.has('read')) ? 'ancestor' : 'hidden';
  }

  /** A grant of `drafts/*` lets `drafts` itself be created, though not moved or deleted. */
  mayCreateFolder(folder: string): boolean {
    const refusal = this.refusal('write', folder, 'directory');
    if (refusal?.kind !== 'ungranted') return refusal === undefined;
    return this.parts.grants.match(folder).covering['write-inside'] !== undefined;
  }

  /** Whether the client has this right anywhere. */
  grants(right: Right): boolean {
    return this.parts.granted[right].length > 0;
  }

  has(capability: Capability): boolean {
    return this.parts.capabilities.has(capability);
  }

  #leadsToProgram(absolute: string): boolean {
    if (this.#namedExactly.length === 0) return false;
    const folded = foldForDenial(absolute);
    return this.#namedExactly.some((named) => isWithin(named, folded));
  }
}
