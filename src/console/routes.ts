import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { ConfirmationNeeded } from '../base/errors.ts';
import type { AccessMap } from '../engine/access-map.ts';
import { Activity } from '../engine/activity.ts';
import type { Engine } from '../engine/engine.ts';
import { askToStop, watchServers } from '../engine/presence.ts';
import { answerQuestion, listQuestions } from '../engine/questions.ts';
import { measureStorage, purgeAll } from '../engine/storage.ts';
import { undoAsUser } from '../engine/user-undo.ts';
import { purgeChange } from '../journal/purge.ts';
import { realPath } from '../system/real-path.ts';
import { noteAttention } from './attention.ts';
import type { AnswerTo, Api, RequestOf } from './protocol.ts';

export type Routes = {
  [Name in keyof Api]: [
    request: z.ZodType<RequestOf<Name>>,
    answer: (request: RequestOf<Name>) => AnswerTo<Name> | Promise<AnswerTo<Name>>,
  ];
};

const [text, start] = [z.string(), z.int().min(0)];
const nothing = z.object({});
const activityQuery = z
  .object({ kind: z.enum(['change', 'refusal']), client: text, sinceMs: z.number(), text, before: text })
  .partial();
const undoRequest = z.object({
  choice: z.union([
    z.object({ id: text }),
    z.object({ since: z.union([text, z.number()]), client: text.optional(), ofAll: z.boolean().optional() }),
  ]),
  agreed: z.array(text),
  dryRun: z.boolean().optional(),
  previewed: text.optional(),
});

/** Each hands its request to the engine. */
export function routesOf(engine: Engine, access: AccessMap): Routes {
  const { stateFolder } = engine;
  const activity = new Activity(engine);
  const machine = { home: realPath(homedir()), separator: path.sep };
  return {
    overview: [
      z.object({ hasFocus: z.boolean() }),
      ({ hasFocus }) => {
        if (hasFocus) noteAttention(stateFolder, 'focused');
        return { ...machine, questions: listQuestions(engine), ...watchServers(stateFolder) };
      },
    ],
    activity: [activityQuery, (query) => activity.page(query)],
    diff: [z.object({ id: text, start }), (request) => activity.diff(request.id, request.start)],
    undo: [undoRequest, (request) => undo(engine, request)],
    answer: [
      z.object({ id: text, state: z.enum(['approved', 'denied']) }),
      ({ id, state }) => answerQuestion(engine, id, state),
    ],
    clients: [nothing, () => access.clients()],
    roots: [z.object({ key: text }), ({ key }) => access.rootsOf(key)],
    folder: [
      z.object({ key: text, path: text, start }),
      (request) => access.folder(request.key, request.path, request.start),
    ],
    explain: [z.object({ key: text, path: text }), (request) => access.explain(request.key, request.path)],
    stop: [z.object({ id: text }), ({ id }) => askToStop(stateFolder, id)],
    storage: [nothing, () => measureStorage(engine)],
    forget: [z.object({ id: text }), ({ id }) => purgeChange(engine.journal, id)],
    purge: [nothing, () => purgeAll(engine)],
  };
}

async function undo(engine: Engine, { choice, agreed, ...options }: RequestOf<'undo'>): Promise<AnswerTo<'undo'>> {
  const confirm = (question: string, howToAllow: string): void => {
    if (!agreed.includes(question)) throw new ConfirmationNeeded(question, howToAllow);
  };
  try {
    return await undoAsUser(engine, choice, { ...options, confirm });
  } catch (error) {
    if (error instanceof ConfirmationNeeded) return { question: error.question };
    throw error;
  }
}
