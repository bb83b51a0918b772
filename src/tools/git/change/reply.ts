import { join } from 'node:path';
import { differingKeys } from '../../../repo/snapshot.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { savedText } from '../../../system/git-files.ts';
import type { Context, GitReply } from '../context.ts';
import { withoutHiddenEntries } from '../inspect/status-text.ts';
import { findHiddenDirt } from '../inspect/submodules.ts';
import { statusEntries, type StatusEntry } from '../listings.ts';
import { maskCredentials, unescape } from '../quoting.ts';
import { rerereConflicts } from './leftovers.ts';
import { knownLines } from './messages.ts';
import type { Outcome } from './outcome.ts';

/** How git says that it needs a clean work tree. */
const needsCleanTree = /^You must edit all merge conflicts|You have unstaged changes/m;
const needsCleanIndex = /index contains uncommitted changes|your local changes would be overwritten by|Dirty index: /;
/** How it says that the files which it names are in its way. */
const namesObstacles = /would be (overwritten|removed) by|not uptodate/;

/** Git's own text if the command came near no hidden path. Otherwise an account made from the checkpoint. */
export async function replyTo(context: Context, output: GitOutput, outcome?: Outcome): Promise<GitReply> {
  const { scope, git, before } = context;
  for (const path of outcome?.paths ?? []) scope.admits(path);
  // Git lists the state of the work tree after a tab, and names single paths when it fails or warns.
  if (before?.parts.index && (output.code !== 0 || /\t|^warning:/m.test(`${output.stdout}\n${output.stderr}`))) {
    const [state, missing] = await Promise.all([
      statusEntries(context, ['--untracked-files=all', '--ignore-submodules=dirty']).catch(() => []),
      // A status skips the files that the system keeps from git. Other commands call them changed or deleted.
      git.records(['ls-files', '-z', '--deleted']).catch(() => []),
    ]);
    for (const path of missing) scope.admits(path);
    const hidden = state.filter(({ path }) => !scope.admitsEntry(path));
    const obstacle = output.code === 0 ? undefined : obstacleAmong(hidden, `${output.stdout}\n${output.stderr}`);
    if (obstacle)
      context.notes.push(
        `First the user must put away ${obstacle} to a file that this client may not read. Ask them to.`,
      );
  }
  if (before && /resolution|preimage/.test(output.stderr)) {
    const saved = (await before.snapshot).files[join(git.repository.gitDirectory, 'MERGE_RR')];
    for (const { path } of rerereConflicts(savedText(saved ?? ''))) scope.admits(path);
  }
  const tellsOfHiddenDirt = async (): Promise<boolean> =>
    /(modified|untracked) content[,)]/.test(output.stdout) &&
    (await findHiddenDirt(context, await git.submodulePaths()).catch(() => [{}])).length > 0;
  const isBuilt = outcome !== undefined && (scope.hidden.size > 0 || (await tellsOfHiddenDirt()));
  scope.withheld ||= isBuilt;
  const stdout = isBuilt ? accountOf(context, output, outcome) : filtered(context, output.stdout);
  // The name of a protected file may be told, and what a hook prints follows no pattern.
  const keepsStderr = !isBuilt || outcome.ranHooks || [...scope.hidden].every((path) => scope.isSecret(path));
  const stderr = keepsStderr ? output.stderr : textOf(knownLines(context, output.stderr));
  // Git gives some of its reasons on stdout.
  const losesReason =
    output.stderr === ''
      ? isBuilt && output.stdout !== '' && knownLines(context, output.stdout).length === 0
      : stderr === '';
  if (output.code !== 0 && losesReason)
    context.notes.push(
      "Git's reason is left out, since it may name an unreadable path. See status, or ask the user to run it.",
    );
  return { ...output, stdout: maskCredentials(stdout), stderr, undoId: outcome?.undoId, after: outcome?.after };
}

/** The kind of change among `entries` that git's message gives as its reason to stop. */
function obstacleAmong(entries: readonly StatusEntry[], message: string): string | undefined {
  if (needsCleanTree.test(message) && entries.some(({ unstaged }) => /[AMTD]/.test(unstaged)))
    return 'an unstaged change';
  if (
    needsCleanIndex.test(message) &&
    entries.some(({ staged, unstaged }) => /[AMTD]/.test(staged) || unstaged === 'A')
  )
    return 'a staged change';
  const words = namesObstacles.test(message) ? `${message}\n${unescape(message)}\n`.replace(/[\s'"]/g, ' ') : '';
  const isNamed = entries.some(({ path }) => words.includes(` ${path.replace(/[\s'"]/g, ' ')} `));
  return isNamed ? 'an uncommitted change' : undefined;
}

function filtered(context: Context, stdout: string): string {
  const { invocation, scope } = context;
  return invocation.name === 'commit' && invocation.isDryRun
    ? withoutHiddenEntries(context, stdout)
    : scope.scrub(stdout);
}

function accountOf(context: Context, { stdout }: GitOutput, { delta: { before, after }, paths }: Outcome): string {
  const { scope } = context;
  const short = (value = '(none)'): string => value.replace(/^([\da-f]{12})[\da-f]+$/, '$1');
  const refs = differingKeys(before.refs, after.refs).filter((name) => name.startsWith('refs/'));
  return textOf([
    // A line with a tab is part of a status there, with a label before its path.
    ...knownLines(context, stdout).filter((line) => !line.startsWith('\t')),
    ...refs.map((name) => `${name}: ${short(before.refs[name])} -> ${short(after.refs[name])}`),
    ...paths.filter((path) => !scope.refusal(path)).map((path) => `changed ${scope.show(path)}`),
  ]);
}

function textOf(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
