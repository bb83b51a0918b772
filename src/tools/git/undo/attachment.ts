// What the journal keeps of a git command, in each version that has been written.
import path from 'node:path';
import * as z from 'zod';
import { notSupported } from '../../../base/errors.ts';
import type { PastChange } from '../../../journal/history.ts';

const [strings, byName] = [z.array(z.string()), z.record(z.string(), z.string())];
const snapshotSchema = z.object({
  head: z.string(),
  headId: z.string().optional(),
  refs: byName,
  stash: strings,
  files: byName,
  entries: strings,
  operations: strings.optional(),
  resolved: strings.optional(),
});

const marksSchema = z.object({ isFolder: z.boolean(), uid: z.number(), gid: z.number(), xattrs: byName }).nullable();

const attachmentSchema = z.object({
  version: z.literal(2),
  top: z.string(),
  /** The folder at which the command needed the right to execute. */
  cwd: z.string(),
  delta: z.object({ before: snapshotSchema, after: snapshotSchema }),
  extras: z.object({ trees: strings, folders: strings }).optional(),
  /** The objects that only the old side leads to, as a pack in base64. */
  pack: z.string(),
  /** The files of a new commit, for the user's history. Undo does not need them. */
  committed: strings.optional(),
  /** There if hooks ran. `undoId` is of the files that changed meanwhile, and were not staged. */
  hooks: z.object({ undoId: z.string().optional() }).optional(),
  modes: z.record(z.string(), z.tuple([z.number().nullable(), z.number().nullable()])).optional(),
  marks: z.record(z.string(), z.tuple([marksSchema, marksSchema])).optional(),
});

/** What the journal keeps of a git command, beside the files. */
export type GitAttachment = z.output<typeof attachmentSchema>;

/** Version 1 has only index entries. `after` is missing if the command was cut short. */
const firstSchema = z.object({
  version: z.literal(1),
  top: z.string(),
  cwd: z.string(),
  head: z.string().optional(),
  paths: strings,
  entries: strings,
  after: strings.optional(),
});

export type FirstAttachment = z.output<typeof firstSchema>;

/** Version 3 is written before git starts, and stays only if the command is cut short. */
const startedSchema = attachmentSchema.pick({ top: true, cwd: true, extras: true }).extend({
  version: z.literal(3),
  reach: z.object({ refs: strings, paths: strings, stash: z.boolean(), switches: z.boolean() }),
  start: snapshotSchema,
});

export type StartedAttachment = z.output<typeof startedSchema>;

const recordedSchema = z.union([attachmentSchema, firstSchema, startedSchema]);
export type Recorded = z.output<typeof recordedSchema> &
  Partial<Pick<GitAttachment, 'extras' | 'pack' | 'modes' | 'marks'>> & { change: PastChange };

/** The git parts of some changes. */
export function recordedIn(changes: readonly PastChange[]): Recorded[] {
  return changes.flatMap((change) =>
    [change.attachment ?? []].flat().map((attachment): Recorded => {
      const recorded = recordedSchema.safeParse(attachment).data;
      if (!recorded) throw notSupported('Another version of scopefs made this change. Undo it with that one.');
      return { ...recorded, change };
    }),
  );
}

export function makesRepository({ top, extras }: Recorded): boolean {
  return extras?.trees.includes(path.join(top, '.git')) ?? false;
}
