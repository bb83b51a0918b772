import path from 'node:path';
import { invalidRequest, type ScopeError } from '../base/errors.ts';
import { componentsOf, isWithin } from '../base/paths.ts';
import { foldCase } from '../base/text.ts';
import { platform } from '../system/platform.ts';
import { Matcher } from './matcher.ts';
import { composed, foldForDenial } from './names.ts';
import {
  couldMatchInRoots,
  faultOf,
  placeAnywhere,
  placeGrant,
  segmentsOf,
  toSegment,
  type Anchors,
  type Placed,
} from './pattern.ts';
import { Policy, type PolicyParts } from './policy.ts';
import { ambiguous, protection, stagedPrefix } from './protection.ts';
import { anyDepth, type Capability, type Right, type Root, type Rule, type Segment } from './rule.ts';
import type { SecretKind } from './secrets.ts';

export interface WrittenPattern {
  kind: Right | 'deny' | 'unprotect';
  text: string;
  /** Where it stands, for an error: a flag, or a file and line. */
  origin: string;
}

/** A rule on one exact path and all below it. */
export interface PathRule extends Rule {
  path: string;
  /** Makes it a pattern that starts at that path. */
  rest?: Segment[];
}

export interface PolicySource {
  /** The roots that are served. `anchors.roots` may be wider, when DIRs narrow a file's roots. */
  roots: readonly Root[];
  anchors: Anchors & { isProgram(absolute: string): boolean; ignoresCase?(real: string): boolean };
  patterns: readonly WrittenPattern[];
  pathRules: readonly PathRule[];
  programs: readonly string[];
  capabilities: readonly Capability[];
  readOnly: boolean;
  fromFile: boolean;
  holdsSecret?: PolicyParts['holdsSecret'];
}

export const gitDirectoryRule: Rule = { kind: 'closed', text: 'a git directory' };

function isRight(kind: string): kind is Right {
  return kind === 'read' || kind === 'write' || kind === 'execute';
}

export function compilePolicy(source: PolicySource): Policy {
  const { anchors, readOnly } = source;
  const patterns = source.patterns.map((pattern) => ({ ...pattern, places: placePattern(pattern, anchors) }));
  const grantedPaths = [
    ...anchors.roots.map((root) => root.path),
    ...patterns.filter(({ kind }) => isRight(kind)).flatMap(({ places }) => places.map(({ base }) => base)),
    ...source.pathRules.filter(({ kind }) => isRight(kind)).map((rule) => rule.path),
  ];
  // On a disk that minds case, a grant in any case would give other files.
  const foldsGrants = platform.isWindows || grantedPaths.every((real) => anchors.ignoresCase?.(real));
  const grants = new Matcher(anchors.roots, foldsGrants ? foldCase : composed);
  const denials = new Matcher(anchors.roots, foldForDenial);
  const granted: Record<Right, string[]> = { read: [], write: [], execute: [] };
  const namedExactly = [...source.programs];

  for (const { kind, text, places } of patterns) {
    if (kind === 'deny' || kind === 'unprotect') {
      for (const placed of places) denials.add(segmentsOf(placed), { kind, text });
      continue;
    }
    granted[kind].push(text);
    for (const placed of places) {
      const segments = segmentsOf(placed);
      grants.add(segments, { kind, text });
      if (kind !== 'execute' && text.endsWith('/*'))
        grants.add(segments.slice(0, -1), { kind: `${kind}-inside`, text });
      if (kind === 'execute' && placed.rest.length === 0) namedExactly.push(placed.base);
    }
  }

  for (const { path: absolute, rest = [], ...rule } of source.pathRules) {
    (isRight(rule.kind) ? grants : denials).add([...componentsOf(absolute), ...rest], rule);
    if (isRight(rule.kind)) granted[rule.kind].push(rule.text);
  }
  for (const program of namedExactly.filter((each) => anchors.isProgram(each))) {
    denials.add(componentsOf(anchors.realPath(program)), { kind: 'frozen', text: 'a granted program' });
  }
  addBuiltInRules(denials);
  if (readOnly) denials.add([anyDepth], { kind: 'read-only', text: '--read-only' });

  const policy = new Policy({
    roots: source.roots.map((root) => (anchors.ignoresCase?.(root.path) ? { ...root, ignoresCase: true } : root)),
    holdsSecret: source.holdsSecret,
    grants,
    denials,
    namedExactly: readOnly ? [] : namedExactly,
    capabilities: new Set(readOnly ? [] : source.capabilities),
    granted: readOnly ? { ...granted, write: [], execute: [] } : granted,
    readOnly,
    fromFile: source.fromFile,
  });
  // Relative paths start at the first root, which is of no use if the client can read nothing there.
  const first = policy.roots.find((root) => policy.mayReadIn(root));
  return first ? new Policy({ ...policy.parts, roots: [...new Set([first, ...policy.roots])] }) : policy;
}

export function addBuiltInRules(denials: Matcher): void {
  const textOf = (pattern: string): string => pattern.replace(/\??!\(.*\)/, '*');
  const addAnywhere = (pattern: string, rule: Rule): void =>
    denials.add([anyDepth, ...pattern.split('/').map(toSegment)], rule);
  for (const kind of ['unreadable', 'unwritable'] as const) {
    for (const pattern of protection[kind]) addAnywhere(pattern, { kind, text: textOf(pattern) });
  }
  for (const [secretKind, named] of Object.entries(ambiguous) as [SecretKind, string[]][]) {
    for (const pattern of named) addAnywhere(pattern, { kind: 'ambiguous', text: textOf(pattern), secretKind });
  }
  addAnywhere('.git', gitDirectoryRule);
  // The short name of `.git` on NTFS.
  addAnywhere('git~1', gitDirectoryRule);
  addAnywhere(`${stagedPrefix}*`, { kind: 'closed', text: 'a change in progress' });
}

/** Throws for a pattern that cannot do what it seems to: a deny that matches nothing is a leak. */
export function placePattern({ kind, text, origin }: WrittenPattern, anchors: PolicySource['anchors']): Placed[] {
  const refuse = (fault: string): ScopeError =>
    invalidRequest(`${origin}: the ${kind} pattern ${JSON.stringify(text)} ${fault}.`);
  const fault = faultOf(text);
  if (fault) throw refuse(fault);
  const places = (kind === 'deny' || kind === 'unprotect' ? placeAnywhere : placeGrant)(text, anchors);
  const namesProgram =
    kind === 'execute' && places.some(({ base, rest }) => rest.length === 0 && anchors.isProgram(base));
  if (namesProgram || couldMatchInRoots(places, anchors.roots)) return places;

  const roots = anchors.roots.map((root) => root.path).join(', ');
  const meantRelative =
    path.isAbsolute(text) &&
    !anchors.roots.some((root) => isWithin(root.path, path.join(...componentsOf(text).slice(0, 2))));
  const fix =
    meantRelative || text.startsWith('~/')
      ? `If it is relative to a root, write "${text.replace(/^~?\/+/, '')}"`
      : 'Correct it, or add its folder to the roots';
  throw refuse(
    `can match nothing in the roots (${roots})${kind === 'execute' ? ', and names no program' : ''}. ${fix}`,
  );
}

/** For the person at a shell, whom no scope binds. */
export function unrestrictedPolicy(): Policy {
  const none = new Matcher([], composed);
  const rules = { grants: none, denials: none, namedExactly: [], granted: { read: [], write: [], execute: [] } };
  return Object.assign(new Policy({ ...rules, roots: [], capabilities: new Set(), readOnly: false, fromFile: false }), {
    refusal: () => undefined,
    rootOf: (absolute: string): Root => ({ path: path.parse(absolute).root, spelled: '' }),
  });
}
