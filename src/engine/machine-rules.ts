import { homedir } from 'node:os';
import { childOf } from '../base/paths.ts';
import type { PathRule } from '../policy/compile.ts';
import { ambiguous, protection } from '../policy/protection.ts';
import type { Root, Rule } from '../policy/rule.ts';
import { ownFiles } from '../system/installation.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { defaultStateFolder } from '../system/state-folder.ts';

/** The built-in rules that depend on where things are on this machine. */
export function machineRules(
  roots: readonly Root[],
  stateFolder: string,
  permissionsFile: string | undefined,
): PathRule[] {
  const underBothNames = (paths: string[], rule: Rule): PathRule[] =>
    [...new Set(paths.flatMap((each) => [each, realPath(each)]))].map((path) => ({ ...rule, path }));
  return [
    ...underBothNames([stateFolder, defaultStateFolder()], { kind: 'closed', text: "scopefs's state folder" }),
    ...underBothNames(ownFiles(), { kind: 'frozen', text: 'a file that scopefs runs from' }),
    ...underBothNames(permissionsFile ? [permissionsFile] : [], { kind: 'frozen', text: 'the permissions file' }),
    ...[realPath(homedir()), ...roots.map((root) => root.path)].flatMap(protectedLinkTargets),
  ];
}

/** With `~/.zshrc` a link into a dotfiles repository, the file there needs the same protection. */
function protectedLinkTargets(folder: string): PathRule[] {
  const targets = (names: readonly string[], rule: Omit<Rule, 'text'>): PathRule[] =>
    names
      .filter((name) => !/[*{[]/.test(name) && lstatOrNone(childOf(folder, name.split('/')[0]!)))
      .flatMap((name) => {
        const named = childOf(folder, name);
        const path = realPath(named);
        return path === named ? [] : [{ ...rule, text: `the target of the link ${name}`, path }];
      });
  return [
    ...targets(protection.unreadable, { kind: 'unreadable' }),
    ...targets(protection.unwritable, { kind: 'unwritable' }),
    ...(['config', 'env'] as const).flatMap((secretKind) =>
      targets(ambiguous[secretKind], { kind: 'ambiguous', secretKind }),
    ),
  ];
}
