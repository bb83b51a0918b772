import { defineTool } from '../tool.ts';
import { transferInput, transferOutput, treeSuffix, undoSuffix } from './shared.ts';

export const moveTool = defineTool({
  name: 'move',
  description: 'Move or rename a file or folder. Undoable.',
  effect: 'change',
  input: transferInput,
  output: transferOutput,

  async run({ source, destination, overwrite = false }, call) {
    const { destinationOf, moveEntry } = await import('./transfer.ts');
    const from = call.guard.entry('write', source);
    const to = destinationOf(call.guard, from, destination);
    const { entries, undoId } = await moveEntry(call, from, to, overwrite);
    return { source: from.path, destination: to.path, entries, undo_id: undoId };
  },

  render: ({ source, destination, entries, undo_id }, guard) =>
    `Moved ${guard.show(source)} to ${guard.show(destination)}${treeSuffix(entries)}. ${undoSuffix(undo_id)}`,
});
