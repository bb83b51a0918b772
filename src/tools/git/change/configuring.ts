import { invalidRequest } from '../../../base/errors.ts';
import type { Context } from '../context.ts';
import { refusal } from '../parse.ts';
import { isPlainKey } from '../settings.ts';
import type { Plan } from './plan.ts';
import { judgeUrl, remoteNames } from './remotes.ts';

export function writeSetting({ invocation, git }: Context): Plan {
  const [key = '', value] = invocation.operands;
  if (invocation.has('--global', '--system'))
    throw refusal("config of the user's own settings", 'Leave out --global, to set it for this repository.');
  const count = invocation.has('--unset', '--unset-all') ? 1 : 2;
  invocation.expectOperands(count, count, 'KEY VALUE, or git config --unset KEY');
  const namesRemote = /^(branch\..+\.(push)?remote|remote\.pushdefault)$/i.test(key);
  if (namesRemote ? value !== undefined && ![...remoteNames(git.config), '.'].includes(value) : !isPlainKey(key)) {
    const way = key.startsWith('remote.') ? 'Use remote add or set-url.' : 'Ask the user to set it.';
    throw refusal(`config ${key}`, `It could name a program, a path or a credential. ${way}`);
  }
  const flags = invocation.only('--unset', '--unset-all', '--add', '--replace-all');
  return { args: ['config', '--local', ...flags, '--', ...invocation.operands], movesBranch: true };
}

/** `remote add`, `set-url`, `rename` and `remove`. */
export function configureRemote(context: Context): Plan {
  const { invocation } = context;
  const [name, url] = invocation.operands;
  if (/add|set-url/.test(invocation.name) && !invocation.has('--delete')) {
    if (!/^\w[\w./-]*$/.test(name!)) throw invalidRequest("A remote's name is letters, digits and . / - _");
    // The user's own git will go there too.
    judgeUrl(context, url!);
  }
  return { args: [...invocation.argv(), '--', ...invocation.operands], movesBranch: true };
}
