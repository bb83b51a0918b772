import { defineTool } from '../tool.ts';
import { transferInput, transferOutput, treeSuffix, undoSuffix } from './shared.ts';

export const copyTool = defineTool({
  name: 'copy',
  description: 'Copy a file or folder. Links inside a folder stay links. Undoable.',
  effect: 'change',
  input: transferInput,
  output: transferOutput,

  async run({ source, destination, overwrite = false }, call) {
    const { copyEntry, destinationOf } = await import('./transfer.ts');
    const from = call.guard.readable(source);
    const to = destinationOf(call.guard, from, destination);
    const { entries, undoId, notes } = await copyEntry(call, from, to, overwrite);
    return { source: from.path, destination: to.path, entries, undo_id: undoId, notes };
  },

  render: ({ source, destination, entries, undo_id }, guard) =>
    `Copied ${guard.show(source)} to ${guard.show(destination)}${treeSuffix(entries)}. ${undoSuffix(undo_id)}`,
});
