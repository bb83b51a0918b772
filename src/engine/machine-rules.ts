import { homedir } from 'node:os';
import { dirname, parse, sep } from 'node:path';
import { lazy } from '../base/lazy.ts';
import { SECOND } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { addBuiltInRules, type PathRule } from '../policy/compile.ts';
import { Matcher, type Match } from '../policy/matcher.ts';
import { foldForDenial } from '../policy/names.ts';
import { ambiguous, protection } from '../policy/protection.ts';
import type { Rule } from '../policy/rule.ts';
import { ownFiles } from '../system/installation.ts';
import { realPath } from '../system/real-path.ts';
import { defaultStateFolder } from '../system/state-folder.ts';
import type { LinkSurvey } from './link-survey.ts';

const mostProjects = 200;

/** The built-in rules that depend on where things are on this machine. */
export function machineRules(
  { roots, granted }: Record<'roots' | 'granted', readonly string[]>,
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
    ...[...new Set([realPath(homedir()), ...roots])].flatMap((folder) =>
      survey.find(folder, () => protectedLinkTargets(folder, survey)),
    ),
    ...[...new Set([...roots, ...granted])].flatMap((top) =>
      survey.find(`projects in ${top}`, () => inProjects(top, survey), SECOND),
    ),
  ];
}

/** A root often holds many projects, each with its own `.env`. */
function inProjects(top: string, survey: LinkSurvey): PathRule[] {
  const projects = survey
    .entries(top)
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .slice(0, mostProjects)
    .map(({ name }) => childOf(top, name));
  return [top, ...projects].flatMap((folder) => protectedLinkTargets(folder, survey));
}

/**
 * With `~/.zshrc` a link into a dotfiles repository, the file there needs the same protection. The built-in rules
 * themselves say which entries matter, by the name that leads to the folder, so any spelling that they match is found.
 */
function protectedLinkTargets(
  folder: string,
  survey: LinkSurvey,
  reached?: { spelled: string; way: string[] },
): PathRule[] {
  const { spelled, way: wayHere } = reached ?? { spelled: folder, way: [] };
  const entries = survey
    .entries(folder)
    .filter(
      (entry) =>
        entry.isSymbolicLink() || (entry.isDirectory() && (reached || firstNames().has(foldForDenial(entry.name)))),
    );
  if (entries.length === 0) return [];
  const above = builtInRules().match(spelled);
  const isInProtected = protectionOf(above).length > protectionOf(builtInRules().match(dirname(spelled))).length;
  return entries.flatMap((entry) => {
    const name = childOf(spelled, entry.name);
    const match = builtInRules().match(name);
    const rules = protectionOf(match).filter((rule) => isInProtected || !protectionOf(above).includes(rule));
    const goesOn = match.open.some(leadsOn);
    if (rules.length === 0 && !goesOn) return [];
    const { real: path, links } = entry.isSymbolicLink()
      ? survey.follow(folder, entry.name)
      : { real: childOf(folder, entry.name), links: [] };
    const way = [...wayHere, ...links];
    const isNew = rules.some((rule) => !protectionOf(above).includes(rule));
    // Below the top, only a pattern that has begun is followed, so that a loop of links ends.
    const begunHere = builtInRules().match(childOf(parse(folder).root, entry.name)).open;
    const isFollowed = !reached || match.open.some((node) => !begunHere.includes(node));
    const inner =
      !entry.isFile() && isFollowed && (goesOn || isNew)
        ? protectedLinkTargets(path, survey, { spelled: name, way })
        : [];
    if (links.length === 0) return inner;
    const here = rules.map((rule) => ({ rule, rest: [] }));
    const targets = [...here, ...match.open.filter(leadsOn).flatMap(rulesBelow)].map(({ rule, rest }): PathRule => {
      const lift = [path, ...rest.map((each) => (typeof each === 'string' ? each : each.glob))].join(sep);
      // The link's own name may be hidden from the client.
      return { ...rule, text: `the target of a link that ${rule.text} matches`, lift, path, rest };
    });
    const pinned = rules.length > 0 ? way.filter((link) => link !== name) : way;
    return [
      ...targets,
      ...pinned.map((link): PathRule => ({ kind: 'pinned', text: entry.name, lift: link, path: link })),
      ...inner,
    ];
  });
}

/** What is left of the patterns that have matched in part. They apply below a link's target, whatever exists there. */
function rulesBelow({ names, globs }: Match['open'][number]): { rule: Rule; rest: (string | { glob: string })[] }[] {
  const steps = [...names, ...Array.from(globs, ([glob, { next }]) => [{ glob }, next] as const)];
  return steps.flatMap(([segment, next]) => [
    ...next.rules.map((rule) => ({ rule, rest: [segment] })),
    ...rulesBelow(next).map(({ rule, rest }) => ({ rule, rest: [segment, ...rest] })),
  ]);
}

function protectionOf({ covering, suspects = [] }: Match): Rule[] {
  return [covering.unreadable ?? [], covering.unwritable ?? [], suspects.map(({ rule }) => rule)].flat();
}

/** Whether a pattern of several names has matched in part. */
function leadsOn(node: Match['open'][number]): boolean {
  return !node.repeats && node.kindsBelow.size > 0;
}

/** Most folders are none of these, and need no matching. */
const firstNames = lazy(
  () =>
    new Set(
      [protection.unreadable, protection.unwritable, ambiguous.config]
        .flat()
        .map((name) => foldForDenial(name.split('/')[0]!)),
    ),
);

const builtInRules = lazy(() => {
  const matcher = new Matcher([], foldForDenial);
  addBuiltInRules(matcher);
  return matcher;
});
