// The form that OpenAI's models write: `*** Begin Patch`, and a `*** Add File:`, `Update File:` or `Delete File:` for each file.
import { badPatch, type FilePatch } from './file-patch.ts';
import { anchorOf, isHunkLine, strayLine, toReplacement, withoutTrailingBlanks } from './hunk.ts';

export const fileHeading = /^\*\*\* (Add|Update|Delete) File: *(.*\S)/;

export function parseBeginPatch(lines: readonly string[]): FilePatch[] {
  const patches: FilePatch[] = [];
  let file: FilePatch | undefined;
  let [anchors, body]: [string[], string[]] = [[], []];
  const endHunk = (atEnd = false): void => {
    const kept = withoutTrailingBlanks(body.splice(0));
    if (kept.length === 0) return;
    // Lines that are added with nothing to say where go to the end.
    const endsFile = atEnd || (anchors.length === 0 && kept.every((line) => line.startsWith('+')));
    file!.hunks.push(toReplacement(file!.creates ? kept.map((line) => line || '+') : kept, { anchors, endsFile }));
    anchors = [];
  };

  for (const [at, line] of lines.entries()) {
    const [, action, name] = fileHeading.exec(line) ?? [];
    const destination = /^\*\*\* Move to: *(.*\S)/.exec(line)?.[1];
    if (name !== undefined || /^\*\*\* (Begin|End) Patch/.test(line)) {
      endHunk();
      anchors = [];
      file = name === undefined ? undefined : { names: [name], part: patches.length, hunks: [] };
      if (file) patches.push(file);
      if (action === 'Add') file!.creates = 'always';
      if (action === 'Delete') file!.deletes = 'always';
    } else if (!file) {
      if (/^(@@|\*\*\* )/.test(line) || (patches.length > 0 && /^[+-]/.test(line))) throw strayLine(lines, at);
    } else if (destination !== undefined && !file.creates && !file.deletes && !file.source) {
      file.source = { name: file.names[0]!, moves: true };
      file.names = [destination];
    } else if (line.startsWith('*** End of File')) endHunk(true);
    else if (line.startsWith('@@')) {
      endHunk();
      anchors.push(...anchorOf(line));
    } else if (file.creates ? /^(\+|\\ |$)/.test(line) : isHunkLine(line)) body.push(line);
    else throw strayLine(lines, at);
  }
  // The form has no counts, so its last line is the only sign that nothing was cut off.
  if (file && lines.some((line) => line.startsWith('*** Begin Patch'))) throw badPatch('has no *** End Patch line');
  endHunk();
  return patches;
}
