// What the page may ask. Each is a POST to /api/NAME, with JSON both ways.
import type * as View from '../engine/views.ts';

export interface Overview extends View.ServersView {
  home: string;
  separator: string;
  questions: View.QuestionView[];
}

export interface Api {
  overview(request: { hasFocus: boolean }): Overview;
  activity(request: View.ActivityQuery): View.ActivityPage;
  diff(request: { id: string; start: number }): View.DiffPage;
  /** With a `question`, nothing was done. Send it back in `agreed` to go on. */
  undo(request: { choice: View.UndoChoice; agreed: string[] } & View.UndoOptions): View.UndoView | { question: string };
  answer(request: { id: string; state: 'approved' | 'denied' }): View.QuestionView;
  clients(request: object): View.ClientView[];
  roots(request: { key: string }): View.ClientAccess;
  folder(request: { key: string; path: string; start: number }): View.FolderAccess;
  explain(request: { key: string; path: string }): View.PathAccess;
  stop(request: { id: string }): void;
  storage(request: object): View.StorageView;
  forget(request: { id: string }): void;
  purge(request: object): View.StorageView;
}

export type RequestOf<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type AnswerTo<Name extends keyof Api> = ReturnType<Api[Name]>;
