import { invalidRequest } from '../../../base/errors.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { lookUp, requireCommits, resolveAtPath, splitAtPath } from '../revisions.ts';
import { lsTree } from './files.ts';

/** An object is judged by the path that names it, so a blob or a tree needs one. */
export async function catFile(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const typed = invocation.operands.at(-1)!;
  const [wanted] = invocation.operands.slice(0, -1);
  if (invocation.flags.length + Number(wanted !== undefined) !== 1 || !/^(blob|commit|tag)$/.test(wanted ?? 'tag'))
    throw invalidRequest(
      'Write: git cat-file -p OBJECT. In the place of -p may stand -t, -s, -e, blob, commit or tag.',
    );
  const name = typed.replace(/\^\{tree\}$/, ':');
  const atPath = splitAtPath(name);
  if (!atPath) await requireCommits(context, [name]);
  const { id, type } = atPath ? await resolveAtPath(context, atPath) : (await lookUp(context, [name]))[0]!;
  if (type !== 'tree' || !invocation.has('-p', '-s'))
    return context.print([...invocation.argv(), ...(wanted ? [wanted] : []), id]);
  if (invocation.has('-s'))
    throw invalidRequest("A tree's size tells of hidden names. Use cat-file -p, or ls-tree -l.");
  return lsTree({
    ...context,
    cwd: scope.top,
    invocation: new Invocation('ls-tree', [{ name: '--full-tree' }], [name]),
  });
}
