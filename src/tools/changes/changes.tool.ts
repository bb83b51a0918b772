import * as z from 'zod';
import { limits } from '../../base/limits.ts';
import { itemTypes, showEntry, showTime } from '../list/item.ts';
import { defineTool } from '../tool.ts';
import type { FeedPosition } from './change-reader.ts';

const method = 'changes';

export const changesTool = defineTool({
  name: method,
  description:
    'What was created, modified or deleted since a cursor, by anyone. Call it without one to get the first. On reset, read again what you rely on.',
  effect: 'inspect',
  input: z.object({
    cursor: z.string().optional().describe('From the last reply'),
    path: z.string().optional().describe('Only this file or folder; needed for ignored ones'),
    wait_ms: z.int().min(0).max(limits.waitMs).optional().describe('Wait this long if nothing has changed'),
  }),
  output: () =>
    z.object({
      changes: z.array(
        z.object({
          path: z.string(),
          type: z.enum(itemTypes),
          change_type: z.enum(['created', 'modified', 'deleted']),
          timestamp: z.string(),
          by: z.string().optional().describe('The client, if scopefs made the change'),
        }),
      ),
      cursor: z.string(),
      reset: z.boolean().optional().describe('Changes since the given cursor are not known'),
    }),

  async run(args, call) {
    const { readChanges } = await import('./change-reader.ts');
    const { cursors } = call.client;
    // The dispatcher would refuse an old cursor, which here is no error.
    const found = args.cursor === undefined ? undefined : cursors.get(args.cursor);
    const earlier = found?.method === method ? found : undefined;
    const isUnknown = args.cursor !== undefined && !earlier;
    const path = args.path ?? (earlier?.args.path as string | undefined);
    const from = earlier?.position as FeedPosition | undefined;
    const reading = await readChanges(call, path, from, isUnknown ? 0 : (args.wait_ms ?? 0));
    const cursor = cursors.issue({ method, args: { path }, position: reading.place });
    return {
      changes: reading.changes,
      cursor,
      ...((reading.reset || isUnknown) && { reset: true }),
      ...(reading.hasMore && { cut: 'there are more changes. Narrow with path.', next_cursor: cursor }),
      ...(reading.isPartial && { notes: ['The root is too large to follow whole. Name a deeper folder in `path`.'] }),
    };
  },

  render({ changes, cursor, reset }, guard, args) {
    const lines = changes.map(
      (change) =>
        `${change.change_type} ${showEntry(guard, change.path, change.type)}\t${showTime(change.timestamp)}${change.by ? ` by ${change.by}` : ''}`,
    );
    const none = reset
      ? 'reset: what changed since that cursor is not known. Read again what you rely on.'
      : args.cursor === undefined && !args.wait_ms
        ? 'Following changes from now on.'
        : 'Nothing has changed.';
    return `${lines.join('\n') || none}\ncursor: ${cursor}`;
  },
});
