import path from 'node:path';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { checkPathspecs } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';

/** Keeps the lines that `admits` passes. */
function filterLines({ scope }: Context, output: GitOutput, admits: (line: string) => boolean): GitOutput {
  const lines = output.stdout.split('\n').slice(0, -1);
  const kept = lines.filter(admits);
  scope.withheld ||= kept.length < lines.length;
  return { ...output, stdout: kept.map((line) => `${line}\n`).join('') };
}

export async function submoduleStatus(context: Context): Promise<GitOutput> {
  const { invocation, scope, cwd } = context;
  checkPathspecs(context, invocation.allOperands);
  scope.requireFile('.gitmodules');
  const output = await context.print([...invocation.argv(), '--', ...invocation.allOperands]);
  return filterLines(context, output, (line) => {
    const name = line.slice(line.indexOf(' ', 1) + 1);
    const readings = [name, name.replace(/ \([^ ]*\)$/, '')];
    return readings.every((each) => scope.admits(path.posix.join(scope.relative(cwd), each)));
  });
}

export async function sparseList(context: Context): Promise<GitOutput> {
  const output = await context.print(context.invocation.argv());
  return filterLines(context, output, (line) => context.scope.admitsFolder(unquote(line).replace(/^!?\/|\/\*?$/g, '')));
}

export async function lfsFiles(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const output = await context.print(invocation.argv(), { cwd: scope.top });
  return filterLines(context, output, (line) =>
    scope.admits(invocation.has('--name-only') ? line : line.replace(/^\w+ . /, '')),
  );
}

/** Each pattern is followed by the file that holds it. */
export async function lfsPatterns(context: Context): Promise<GitOutput> {
  const { scope } = context;
  const output = await context.print(['lfs', 'track'], { cwd: scope.top });
  return filterLines(
    context,
    output,
    (line) => !line.startsWith(' ') || scope.admits(/\(([^(]*)\)$/.exec(line)?.[1] ?? '.git'),
  );
}
