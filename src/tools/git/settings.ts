/** The config keys that a client may write. None names a program, a path or a credential. */
export const plainKeys = `user.name user.email core.autocrlf core.eol core.safecrlf core.fileMode core.ignoreCase
  core.quotePath core.whitespace core.abbrev core.longPaths pull.rebase pull.ff push.default push.autoSetupRemote
  push.followTags fetch.prune fetch.pruneTags rebase.autoSquash rebase.autoStash rebase.updateRefs merge.ff
  merge.conflictStyle merge.autoStash rerere.enabled branch.sort branch.autoSetupMerge branch.autoSetupRebase
  branch.*.merge branch.*.rebase branch.*.description tag.sort init.defaultBranch diff.algorithm diff.renames
  diff.colorMoved log.date commit.gpgSign tag.gpgSign status.showUntrackedFiles color.* advice.*`.split(/\s+/);

/** The other keys whose values are shown. Any that is not known here may hold a secret. */
const shownKeys =
  `core.* remote.*.url remote.*.pushurl remote.*.fetch remote.*.push remote.*.promisor remote.pushDefault
  remote.*.partialCloneFilter branch.* submodule.* extensions.* filter.lfs.* lfs.repositoryFormatVersion url.*.insteadOf
  url.*.pushInsteadOf gpg.format commit.* merge.tool diff.tool safe.* include.path includeIf.*`.split(/\s+/);
const commandLines = /^core\.(sshcommand|askpass|gitproxy)$/;

function matcherOf(keys: readonly string[]): RegExp {
  return new RegExp(`^(${keys.map((key) => key.replaceAll('.', '\\.').replaceAll('*', '.+')).join('|')})$`, 'i');
}

const [plain, shown] = [matcherOf(plainKeys), matcherOf(shownKeys)];

export function isPlainKey(key: string): boolean {
  return plain.test(key);
}

export function showsValue(key: string, value: string): boolean {
  if (/^credential\.(.*\.)?helper$/.test(key)) return /^[\w-]*$/.test(value);
  return isPlainKey(key) || (shown.test(key) && !commandLines.test(key));
}

/** As git prints it: a subsection keeps its case. */
export function canonicalKey(key: string): string {
  return key.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
}
