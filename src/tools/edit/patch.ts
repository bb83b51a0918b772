import type { StructuredPatch, StructuredPatchHunk } from 'diff';
import { invalidRequest, notSupported, type ScopeError } from '../../base/errors.ts';
import { abridge } from '../../base/text.ts';
import type { Replacement } from './replace.ts';

/** What a unified diff does to one file. */
export interface FilePatch {
  /** Absent when the diff has hunks but no file header. */
  name?: string;
  creates: boolean;
  deletes: boolean;
  /** Of a file that it creates. */
  executable: boolean;
  replacements: Replacement[];
}

const noFile = '/dev/null';

function badPatch(cause: string): ScopeError {
  return invalidRequest(
    `The patch ${cause}. Send a unified diff (--- a/file, +++ b/file, @@ -1,3 +1,4 @@), or use \`edits\`, which need no line counts.`,
  );
}

export async function parseUnifiedDiff(typed: string): Promise<FilePatch[]> {
  const { parsePatch } = await import('diff');
  // In a patch that was itself saved with CRLF, the carriage returns say nothing about the files.
  const text = (/^@@.*\r\n/m.test(typed) ? typed.replaceAll('\r\n', '\n') : typed).replace(/^\ufeff/, '');
  let parsed: StructuredPatch[];
  try {
    parsed = parsePatch(text);
  } catch (error) {
    throw badPatch(`cannot be read: ${abridge((error as Error).message, 200)}`);
  }
  const patches = parsed.filter((each) => each.hunks.length > 0 || each.isGit).map(toFilePatch);
  if (patches.length === 0) throw badPatch('has no hunks');
  // The library skips what follows a finished hunk, which would drop the rest of a miscounted one without a word.
  const isChange = (line: string): boolean => /^[+-]/.test(line) && !/^(--- |\+\+\+ |-- $)/.test(line);
  const body = text.slice(text.search(/^@@/m));
  const taken = parsed.flatMap((each) => each.hunks.flatMap((hunk) => hunk.lines)).filter(isChange);
  if (body.split('\n').filter(isChange).length > taken.length)
    throw badPatch("has changed lines past the count in a hunk's @@ line");
  return patches;
}

function toFilePatch(patch: StructuredPatch): FilePatch {
  const { oldFileName, newFileName, hunks } = patch;
  const creates = patch.isCreate === true || oldFileName === noFile;
  const deletes = patch.isDelete === true || newFileName === noFile;
  const changesMode = !creates && !deletes && patch.oldMode !== patch.newMode;
  const isSpecial = [patch.oldMode, patch.newMode].some((mode) => mode !== undefined && !mode.startsWith('100'));
  if (patch.isRename || patch.isCopy || patch.isBinary || changesMode || isSpecial) {
    throw notSupported(
      'The patch renames or copies a file, or changes a mode, a link or a binary. Use move, copy or write for that part.',
    );
  }
  if (hunks.some((hunk) => !Number.isInteger(hunk.oldStart + hunk.newStart)))
    throw badPatch('has a hunk with no line numbers');
  const hasPrefixes = (creates || oldFileName?.startsWith('a/')) && (deletes || newFileName?.startsWith('b/'));
  let added = 0;
  return {
    name: (deletes ? oldFileName : newFileName)?.slice(hasPrefixes ? 2 : 0),
    creates,
    deletes,
    executable: patch.newMode === '100755',
    replacements: hunks.map((hunk) => {
      const replacement = toReplacement(hunk, Math.max(1, hunk.oldStart + added));
      added += hunk.newLines - hunk.oldLines;
      return replacement;
    }),
  };
}

function toReplacement({ lines, oldStart }: StructuredPatchHunk, line: number): Replacement {
  const side = (other: string): string =>
    lines
      .map((each, index) =>
        each.startsWith(other) || each.startsWith('\\')
          ? ''
          : each.slice(1) + (lines[index + 1]?.startsWith('\\') ? '' : '\n'),
      )
      .join('');
  // Git shows a byte order mark as part of the first line; here it is no part of the text.
  const sides = [side('+'), side('-')] as const;
  const [oldText, newText] = sides.map((text) =>
    oldStart === 1 && sides[0] !== '' ? text.replace(/^\ufeff/, '') : text,
  ) as [string, string];
  if (sides[1] !== '' && sides[0].length - oldText.length !== sides[1].length - newText.length) {
    throw notSupported('The patch adds or removes a byte order mark. Use write for that file.');
  }
  return { oldText, newText, hunk: { line, endsFile: lines.some((each) => each.startsWith('\\')) } };
}
