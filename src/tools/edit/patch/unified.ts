// Unified diffs, as git, GNU diff, mails and models write them. The `diff` package refuses a hunk whose counts are wrong.
import { notSupported } from '../../../base/errors.ts';
import { unquote } from '../../git/quoting.ts';
import { badPatch, type FilePatch } from './file-patch.ts';
import { anchorOf, isHunkLine, strayLine, toReplacement, withoutTrailingBlanks } from './hunk.ts';
import { gitNamesOf, namesOf, noFile, sharedEnd, sideOf } from './names.ts';

/** A file's part of the patch, while it is being read. */
interface Section {
  patch: FilePatch;
  gitNames?: [string, string];
  sides?: [ReturnType<typeof sideOf>, ReturnType<typeof sideOf>];
  /** The lines that its hunks have added so far. */
  added: number;
}

const numbers = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
/** What may follow a hunk directly, apart from a file's header and a mail. */
const boundary = /^(@@|diff |Index: |Only in |Binary files |```|~~~|<\/|\*\*\* |EOF$)/;
const mailStart = /^(From [\da-f]{40,64} |From: |Subject: |commit [\da-f]{7,})/;

export function parseUnifiedDiff(lines: readonly string[]): FilePatch[] {
  const sections: Section[] = [];
  /** None in a mail's message, where any line may stand. */
  let section: Section | undefined;
  let part = 0;
  const begin = (): Section => {
    sections.push({ patch: { names: [], part, hunks: [] }, added: 0 });
    return sections.at(-1)!;
  };

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!;
    const isInHeader = section?.patch.isGit && !section.sides && section.patch.hunks.length === 0;
    if (line.startsWith('diff --git ')) {
      section = begin();
      section.gitNames = gitNamesOf(line);
      section.patch.isGit = true;
    } else if (isFileHeader(lines, at)) {
      if (!isInHeader) section = begin();
      section!.sides = [sideOf(line), sideOf(lines[++at]!)];
    } else if (/^(Binary files .* differ|GIT binary patch|diff --cc |@@@ )/.test(line)) {
      throw notSupported(
        'The patch changes a binary file, or is of a merge. Leave that part out, and use write for it.',
      );
    } else if (/^Only in .*: /.test(line)) {
      throw badPatch('names a file that only one side has, without its lines. Make it with diff -N');
    } else if (line.startsWith('@@') && (section || part === 0 || numbers.test(line))) {
      if (!section && sections.length > 0) throw strayLine(lines, at);
      at = readHunk(lines, at, (section ??= begin())) - 1;
    } else if (mailStart.test(line) || line === '-- ' || isSignature(lines, at)) {
      section = undefined;
      part++;
    } else if (isInHeader && readGitHeader(line, section!.patch)) continue;
    else if (section && /^[+-]/.test(line) && !/^-{3,}$/.test(line)) {
      // The cause is the line that ended the hunk.
      throw strayLine(
        lines,
        Math.max(
          0,
          lines.slice(0, at).findLastIndex((each) => !isHunkLine(each)),
        ),
      );
    }
  }
  return sections.map(finish);
}

function isFileHeader(lines: readonly string[], at: number): boolean {
  return lines[at]?.startsWith('--- ') === true && lines[at + 1]?.startsWith('+++ ') === true;
}

/** A mail ends in `-- ` and, unless its sender chose other words, the version of git. */
function isSignature(lines: readonly string[], at: number): boolean {
  return /^-- ?$/.test(lines[at]!) && /^\d+\.\d+/.test(lines[at + 1] ?? '');
}

function readGitHeader(line: string, patch: FilePatch): boolean {
  const [, what, mode] = /^(old mode|new mode|new file mode|deleted file mode|index \S+) (\d+)/.exec(line) ?? [];
  if (mode && !mode.startsWith('100'))
    throw notSupported('The patch changes a link or a submodule. Leave that part out, or use execute_git with apply.');
  if (what === 'new file mode') patch.creates = 'always';
  if (what === 'deleted file mode') patch.deletes = 'if empty';
  if (what?.startsWith('new')) patch.executable = mode === '100755';
  const [, action, end, name] = /^(rename|copy) (from|to) (.*)/.exec(line) ?? [];
  if (end === 'from') patch.source = { name: unquote(name!), moves: action === 'rename' };
  if (end === 'to') patch.names = [unquote(name!)];
  return what !== undefined || action !== undefined;
}

/** Gives the index of the line after the hunk. Counts that fit settle what is in it; else the lines' own marks do. */
function readHunk(lines: readonly string[], header: number, section: Section): number {
  const [, oldStart, oldCount = '1', newCount = '1'] = numbers.exec(lines[header]!) ?? [];
  const anchors = anchorOf(lines[header]!);
  let start = header + 1;
  while (oldStart === undefined && lines[start]?.startsWith('@@')) anchors.push(...anchorOf(lines[start++]!));
  const counted = oldStart === undefined ? undefined : countedEnd(lines, start, Number(oldCount), Number(newCount));
  let end = counted ?? start;
  const startsFile = (at: number): boolean => isFileHeader(lines, at) && lines[at + 2]?.startsWith('@@') === true;
  const isSigned = counted !== undefined && lines[end] === '-- ' && /^[^-+ @\\]/.test(lines[end + 1] ?? '');
  while (!isSigned && isHunkLine(lines[end]) && !startsFile(end) && !isSignature(lines, end)) end++;
  const excess = withoutTrailingBlanks(lines.slice(counted ?? start, end));
  const typed = [...lines.slice(start, counted ?? start), ...excess];
  const body = oldStart === '0' && oldCount === '0' ? typed.map((each) => each || '+') : typed;
  const isShort = oldStart !== undefined && body.filter((each) => !/^[-\\]/.test(each)).length < Number(newCount);
  // Only a blank line sets prose apart from a hunk that may go on.
  const mayGoOn = isShort || ((counted === undefined || excess.length > 0) && lines[end - 1] !== '');
  if (mayGoOn && !isBoundary(lines, end)) throw strayLine(lines, end);
  if (body.length === 0) return end;
  section.patch.looksCut = isShort && end === lines.length && /^[+-]/.test(body.at(-1)!);

  // Numbers that are wrong in one way are not trusted to choose among matches.
  const isInsertion = oldCount === '0' && body.every((line) => /^[+\\]/.test(line));
  const isTrusted = isInsertion || (counted !== undefined && excess.length === 0);
  const line = isTrusted ? Math.max(1, Number(oldStart) + Number(isInsertion) + section.added) : undefined;
  section.patch.hunks.push(toReplacement(body, { line, anchors }));
  for (const each of body) section.added += Number(each.startsWith('+')) - Number(each.startsWith('-'));
  return end;
}

function isBoundary(lines: readonly string[], at: number): boolean {
  const line = lines[at];
  return line === undefined || isHunkLine(line) || boundary.test(line) || mailStart.test(line);
}

/** Where a hunk ends, if its lines are as many as it says. */
function countedEnd(lines: readonly string[], start: number, oldLeft: number, newLeft: number): number | undefined {
  let at = start;
  for (; oldLeft > 0 || newLeft > 0; at++) {
    const line = lines[at];
    if (!isHunkLine(line) || isSignature(lines, at) || isNextFile(lines, at)) return undefined;
    if (!/^[+\\]/.test(line!)) oldLeft--;
    if (!/^[-\\]/.test(line!)) newLeft--;
  }
  if (oldLeft < 0 || newLeft < 0) return undefined;
  return lines[at]?.startsWith('\\ ') ? at + 1 : at;
}

/** Counts that are too high by one would take the next file's header for a changed line. */
function isNextFile(lines: readonly string[], at: number): boolean {
  if (!isFileHeader(lines, at) || !lines[at + 2]?.startsWith('@@')) return false;
  const names = [sideOf(lines[at]!).name, sideOf(lines[at + 1]!).name] as const;
  return names.includes(noFile) || sharedEnd(...names) !== '';
}

function finish({ patch, gitNames, sides }: Section): FilePatch {
  const { hunks } = patch;
  const isOnly = (side: 'oldText' | 'newText'): boolean => hunks.length === 1 && hunks[0]![side] === '';
  if (sides?.[0].name === noFile || (sides?.[0].isEpoch && isOnly('oldText') && !sides[1].isEpoch))
    patch.creates = 'always';
  else if (isOnly('oldText') && (hunks[0]!.hunk!.line ?? 1) === 1 && !patch.source) patch.creates ??= 'if missing';
  if (sides?.[1].name === noFile || (sides?.[1].isEpoch && isOnly('newText') && !sides[0].isEpoch))
    patch.deletes = 'if empty';
  const names = gitNames ?? (sides && ([sides[0].name, sides[1].name] as const));
  if (names && patch.names.length === 0) patch.names = namesOf(names[0], names[1], patch.creates === 'always');
  return patch;
}
