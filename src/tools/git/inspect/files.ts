import { devNull } from 'node:os';
import path from 'node:path';
import { invalidRequest, notSupported } from '../../../base/errors.ts';
import { join, parentOf } from '../../../base/relative-paths.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import type { Context } from '../context.ts';
import { filesOf, pathsOf } from '../listings.ts';
import { isReadable } from '../mailmap.ts';
import { checkPathspecs, repositoryPath, withoutHidden } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { requireCommits, resolveAtPath, splitAtPath, splitOperands } from '../revisions.ts';

/**
 * Keeps the records of a listing whose path is admitted. The path follows so many tabs; a tab in a
 * name comes later.
 */
function filterRecords(
  { invocation, scope }: Context,
  output: GitOutput,
  columns: number,
  admits: (name: string, record: string) => boolean,
): GitOutput {
  const end = invocation.has('-z') ? '\0' : '\n';
  const records = output.stdout.split(end).slice(0, -1);
  const kept = records.filter((record) => {
    const name =
      columns === 0
        ? record.slice(invocation.name === 'ls-files' && invocation.has('-v', '-t') ? 2 : 0)
        : record.split('\t').slice(columns).join('\t');
    return admits(end === '\n' ? unquote(name) : name, record);
  });
  scope.withheld ||= kept.length < records.length;
  return { ...output, stdout: kept.map((record) => record + end).join('') };
}

/** A name that git printed from the folder `base`, from the top. A folder keeps its closing slash. */
function fromTop(base: string, name: string): string {
  return name.startsWith('.') ? path.posix.join(base, name).replace(/^\.\/?$/, '/') : join(base, name);
}

export async function lsFiles(context: Context): Promise<GitOutput> {
  const { invocation, scope, cwd } = context;
  const named = checkPathspecs(context, invocation.allOperands);
  // Git's answer would tell whether a pattern matches a hidden name.
  if (invocation.has('--error-unmatch') && named.length < invocation.allOperands.length)
    throw notSupported('--error-unmatch takes plain paths. Drop it to list a pattern.');
  const output = await context.print([...invocation.argv(), '--', ...invocation.allOperands]);
  const base = invocation.has('--full-name') ? '' : scope.relative(cwd);
  // Untracked files have no stage column, so the two kinds of record could not be told apart.
  if (invocation.has('--others') && invocation.has('--stage', '--unmerged'))
    throw notSupported('List --others and --stage in separate calls.');
  const columns = Number(invocation.has('--stage', '--unmerged')) + Number(invocation.has('--eol'));
  const isOnDisk = invocation.has('--others', '--eol', '--modified', '--deleted');
  return filterRecords(context, output, columns, (name) =>
    isOnDisk ? scope.admitsEntry(fromTop(base, name)) : scope.admits(fromTop(base, name)),
  );
}

export async function lsTree(context: Context): Promise<GitOutput> {
  const { invocation, scope, cwd } = context;
  const [typed, ...paths] = invocation.allOperands;
  if (typed === undefined) throw invalidRequest('Write: git ls-tree REV [PATH...]');
  const atPath = splitAtPath(typed);
  const tree = atPath
    ? await resolveAtPath(context, atPath)
    : { id: (await requireCommits(context, [typed.replace(/\^\{tree\}$/, '')]))[0]!, relative: '' };
  const base = join(tree.relative, invocation.has('--full-name', '--full-tree') ? '' : scope.relative(cwd)).replace(
    /\/$/,
    '',
  );
  const start = scope.absolute(join(tree.relative, invocation.has('--full-tree') ? '' : scope.relative(cwd)));
  for (const each of paths) scope.requireNamed(repositoryPath(context, each, start));

  // The type is needed to judge an entry, so names alone are cut from the full form.
  const output = await context.print([...invocation.argv('--name-only'), '--', tree.id, ...paths], { cwd });
  const filtered = filterRecords(context, output, 1, (name, record) => {
    const relative = fromTop(base, name).replace(/\/$/, '');
    return record.startsWith('040000') ? scope.admitsFolder(relative) : scope.admits(relative);
  });
  const columns = invocation.has('-z') ? /(?<=^|\0)[^\t]*\t/g : /^[^\t]*\t/gm;
  return invocation.has('--name-only') ? { ...filtered, stdout: filtered.stdout.replace(columns, '') } : filtered;
}

/** The user's own rules are shown as their config is, unless they lie where the client's scope decides. */
function hidesRules(context: Context, key: string, file: string): boolean {
  const { config, provenance } = context.git;
  const setting = config.settings.findLast((each) => each.key === key);
  const isUsers = (!setting || provenance.isUsers(setting)) && !provenance.isExposed(file);
  return !isUsers && lstatOrNone(file)?.isDirectory() === false && !isReadable(context, file);
}

export async function checkIgnore(context: Context): Promise<GitOutput> {
  const { invocation, scope, git } = context;
  for (const typed of invocation.allOperands) scope.requireNamed(repositoryPath(context, typed));
  checkPathspecs(context, invocation.allOperands);
  const output = await context.print([...invocation.argv(), '--', ...invocation.allOperands]);
  // With -v, git quotes the rule and names its file. One that may not be read is left blank, as for no rule.
  const excludes = git.globalExcludesFile();
  const hidesExcludes = hidesRules(context, 'core.excludesfile', excludes);
  const isShown = (source: string): boolean => {
    const file = path.resolve(scope.top, source);
    if (file !== excludes && source.endsWith('.gitignore') && !path.isAbsolute(source)) return scope.admits(source);
    return !hidesExcludes || file === path.join(git.repository.commonDirectory, 'info', 'exclude');
  };
  const rules = /^([^\t\n]*?\.gitignore"?|[^\t\n]+?):\d+:.*(?=\t)/gm;
  const stdout = output.stdout.replace(rules, (rule, source: string) => {
    if (isShown(unquote(source))) return rule;
    scope.withheld = true;
    return '::';
  });
  return { ...output, stdout };
}

export async function checkAttr(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const { operands, paths } = invocation;
  const names = paths ? operands : operands.slice(0, invocation.has('--all') ? 0 : 1);
  const files = paths ?? operands.slice(names.length);
  for (const file of files.map((typed) => repositoryPath(context, typed))) {
    scope.requireNamed(file);
    for (let folder = file; folder !== '';) {
      folder = parentOf(folder);
      if (scope.stat(join(folder, '.gitattributes'))) scope.requireFile(join(folder, '.gitattributes'));
    }
  }
  const isHidden = hidesRules(context, 'core.attributesfile', context.git.globalAttributesFile());
  scope.withheld ||= isHidden;
  const options = isHidden ? { config: { 'core.attributesFile': devNull } } : {};
  return context.print([...invocation.argv(), ...names, '--', ...files], options);
}

/** Unreadable files are excluded by name before any is searched, so nothing in the reply depends on what they hold. */
export async function grep(context: Context): Promise<GitOutput> {
  const { invocation, scope, git } = context;
  const operands = [...invocation.operands];
  const pattern = invocation.has('-e') ? [] : operands.splice(0, 1);
  if (!invocation.has('-e') && pattern.length === 0)
    throw invalidRequest('Give a pattern: git grep PATTERN, or -e PATTERN if it starts with a dash.');
  const { typed, revisions, pathspecs } = await splitOperands(context, operands);
  if (revisions.some((revision) => !/^[\da-f]+$/.test(revision)))
    throw invalidRequest('git grep takes commits, not ranges. To search a range, use log -G.');

  const trees = await Promise.all(revisions.map((revision) => filesOf(context, revision)));
  const files = revisions.length > 0 ? pathsOf(trees.flat()) : await git.trackedPaths();
  for (const name of files)
    if (revisions.length > 0) scope.admits(name);
    else scope.admitsOnDisk(name);
  const others = invocation.has('--untracked')
    ? await git.records(['ls-files', '-z', '--others', '--exclude-standard'])
    : [];
  for (const name of others) scope.admitsEntry(name);
  scope.withheld ||= scope.hidden.size > 0;
  const search = [...invocation.argv(), '--no-color', ...pattern.flatMap((text) => ['-e', text])];
  const open = withoutHidden(context, pathspecs, [...files, ...others], '.');
  const output = await context.print([...search, ...revisions, '--', ...open]);
  // Git starts each line with the revision as it was given.
  const asTyped = (id: string): string => typed[revisions.indexOf(id)] ?? id;
  return { ...output, stdout: output.stdout.replace(/(?<=^|\0|^Binary file )[\da-f]{40,}(?=:)/gm, asTyped) };
}
