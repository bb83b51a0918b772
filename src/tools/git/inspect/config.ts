import { isOff, type Setting } from '../../../repo/config.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { isInClosedFile, namesClosedRemote, namesDeniedPath } from '../closed-settings.ts';
import type { Context } from '../context.ts';
import { maskCredentials } from '../quoting.ts';
import { canonicalKey, showsValue } from '../settings.ts';

/** Prints from the config that was read to open the repository, with every value that may be a secret masked. */
export async function readSettings(context: Context): Promise<GitOutput> {
  const { invocation, git } = context;
  const isList = invocation.has('--list');
  invocation.expectOperands(isList ? 0 : 1, isList ? 0 : 1, '--list, or git config KEY');
  const isSearch = invocation.has('--get-regexp');
  const [key = ''] = invocation.operands;
  const place = invocation.only('--local', '--global', '--system').at(-1)?.slice(2);
  const found = isSearch ? await git.run(['config', '--null', '--name-only', '--get-regexp', '--', key]) : undefined;
  // A URL in a key may hold a token, which a pattern could spell out.
  const keys = found?.stdout.split('\0').filter((each) => maskCredentials(each) === each) ?? [canonicalKey(key)];
  const all = git.config.settings.filter(
    (setting) =>
      (isList || keys.includes(setting.key)) && (!place || setting.scope === place) && isShown(context, setting),
  );
  context.scope.withheld ||= isList && !git.config.settings.every((setting) => isShown(context, setting));
  const settings = isList || isSearch || invocation.has('--get-all') ? all : all.slice(-1);

  const [gap, end] = invocation.has('--null') ? ['\0', '\0'] : ['\t', '\n'];
  const between = invocation.has('--null') ? '\n' : isList ? '=' : ' ';
  const lines = settings.map(({ key: name, value, scope, file }) => {
    const plain = invocation.has('--bool') ? String(!isOff(value)) : value;
    const shown = showsValue(name, value) ? plain : '***';
    const text = invocation.has('--name-only') ? name : isList || isSearch ? name + between + shown : shown;
    const origin = invocation.has('--show-origin') ? `file:${file}${gap}` : '';
    return (invocation.has('--show-scope') ? scope + gap : '') + origin + maskCredentials(text) + end;
  });
  if (lines.length === 0 && invocation.has('--default')) lines.push(invocation.value('--default')! + end);
  return { stdout: lines.join(''), stderr: found?.stderr ?? '', code: lines.length > 0 || isList ? 0 : 1 };
}

/** A submodule's name is its path. */
function isShown(context: Context, setting: Setting): boolean {
  const submodule = /^submodule\.(.+)\.\w+$/s.exec(setting.key)?.[1];
  if (submodule !== undefined && context.scope.refusal(submodule)) return false;
  return (
    !isInClosedFile(context, setting) && !namesDeniedPath(context, setting) && !namesClosedRemote(context, setting)
  );
}
