import { homedir } from 'node:os';
import { parse } from 'node:path';
import { lazy } from '../base/lazy.ts';
import { childOf } from '../base/paths.ts';
import { addBuiltInRules, type PathRule } from '../policy/compile.ts';
import { Matcher } from '../policy/matcher.ts';
import { foldForDenial } from '../policy/names.ts';
import { ambiguous, protection } from '../policy/protection.ts';
import type { Root, Rule } from '../policy/rule.ts';
import { ownFiles } from '../system/installation.ts';
import { realPath } from '../system/real-path.ts';
import { defaultStateFolder } from '../system/state-folder.ts';
import type { LinkSurvey } from './link-survey.ts';

/** The built-in rules that depend on where things are on this machine. */
export function machineRules(
  roots: readonly Root[],
  stateFolder: string,
  permissionsFile: string | undefined,
  survey: LinkSurvey,
): PathRule[] {
  const underBothNames = (paths: string[], rule: Rule): PathRule[] =>
    [...new Set(paths.flatMap((each) => [each, realPath(each)]))].map((path) => ({ ...rule, path }));
  return [
    ...underBothNames([stateFolder, defaultStateFolder()], { kind: 'closed', text: "scopefs's state folder" }),
    ...underBothNames(ownFiles(), { kind: 'frozen', text: 'a file that scopefs runs from' }),
    ...underBothNames(permissionsFile ? [permissionsFile] : [], { kind: 'frozen', text: 'the permissions file' }),
    ...[realPath(homedir()), ...roots.map((root) => root.path)].flatMap((folder) =>
      survey.find(folder, () => protectedLinkTargets(folder, survey)),
    ),
  ];
}

/** With `~/.zshrc` a link into a dotfiles repository, the file there needs the same protection. */
function protectedLinkTargets(folder: string, survey: LinkSurvey): PathRule[] {
  const entries = survey.entries(folder);
  const present = new Set(entries.map(({ name }) => name));
  const nested = nestedNames()
    .filter(([top]) => present.has(top!))
    .map((names) => names.join('/'));
  const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => name);
  return [...new Set([...links, ...nested])].flatMap((name) => {
    const { real: path, links: way } = survey.follow(folder, ...name.split('/'));
    if (way.length === 0) return [];
    const { covering, suspects = [] } = builtInRules().match(childOf(parse(folder).root, name));
    const rules = [covering.unreadable ?? [], covering.unwritable ?? [], suspects.map(({ rule }) => rule)].flat();
    const pinned = rules.length === 0 ? [] : way.filter((link) => link !== childOf(folder, name));
    return [
      ...rules.map((rule) => ({ ...rule, text: `the target of the link ${name}`, lift: path, path })),
      ...pinned.map((link): PathRule => ({ kind: 'pinned', text: name, lift: link, path: link })),
    ];
  });
}

const nestedNames = lazy(() =>
  [protection.unreadable, protection.unwritable, ambiguous.config]
    .flat()
    .filter((name) => name.includes('/') && !/[*{[]/.test(name))
    .map((name) => name.split('/')),
);

const builtInRules = lazy(() => {
  const matcher = new Matcher([], foldForDenial);
  addBuiltInRules(matcher);
  return matcher;
});
