// What the user is shown, in the console and in a shell. The page reads this file too, so it imports nothing.

/** A change in the journal. */
export interface ChangeView {
  kind: 'change';
  id: string;
  timeMs: number;
  /** As `labelOf` gives it. */
  who: string;
  tool: string;
  summary: string;
  /** The first few. */
  paths: string[];
  pathCount: number;
  undoable: boolean;
  isUndone: boolean;
  /** How many changes it took back. */
  undoes: number;
  /** Whether it needed the user's approval. */
  isApproved: boolean;
  repositories: string[];
}

/** What a change did to a repository, beside its files. */
export interface GitSummary {
  repository: string;
  /** Sentences about its refs and its index. */
  effects: string[];
  /** The files that were committed, or else those whose staged version changed. */
  paths: string[];
}

/** A call that was denied, in whole or for some of its paths. */
export interface RefusalView {
  kind: 'refusal';
  id: string;
  timeMs: number;
  who: string;
  tool: string;
  command?: string;
  error?: string;
  paths: string[];
  pathCount: number;
  clientKey?: string;
  /** Why the first path was refused, under the rules of that time. */
  reason?: string;
}

export interface ActivityQuery {
  kind?: 'change' | 'refusal';
  client?: string;
  sinceMs?: number;
  /** A part of a path, of the summary or of what git did, in any case. */
  text?: string;
  /** The `next` of the page before. */
  before?: string;
}

export interface ActivityPage {
  items: (ChangeView | RefusalView)[];
  next?: string;
  /** All who have been seen so far, for the filter. */
  clients: string[];
}

export interface DiffPage {
  files: { path: string; diff?: string; note?: string }[];
  /** Only on the first page. */
  git: GitSummary[];
  /** Where the next page starts. */
  next?: number;
}

export type UndoChoice =
  | { id: string }
  /** An id or a time. An id stands for the changes of its own client, unless `client` or `ofAll` says otherwise. */
  | { since: string | number; client?: string; ofAll?: boolean };

export interface UndoOptions {
  dryRun?: boolean;
  /** The `digest` of a dry run. The undo is refused if the choice has come to mean other changes. */
  previewed?: string;
}

export interface UndoView {
  changes: Pick<ChangeView, 'id' | 'timeMs' | 'who' | 'summary' | 'undoable'>[];
  files: { path: string; action: 'restored' | 'removed' }[];
  notes: string[];
  digest: string;
  undoId?: string;
}

export interface QuestionView {
  id: string;
  state: 'open' | 'approved' | 'denied';
  timeMs: number;
  expiresMs: number;
  who: string;
  tool: string;
  question: string;
}

export interface Verdict {
  right: 'read' | 'write' | 'execute';
  answer: 'yes' | 'no' | 'asks';
  reason: string;
}

export interface PathAccess {
  path: string;
  name: string;
  type: 'folder' | 'file' | 'link' | 'missing';
  verdicts: Verdict[];
  /** Of a folder that is not readable itself: whether something in it may be. */
  leadsInside: boolean;
}

export interface ClientView {
  key: string;
  who: string;
  /** Its permissions file, or else its roots. */
  source: string[];
  /** When it last started, if it has. */
  startedMs?: number;
}

export interface ClientAccess {
  file?: string;
  roots: PathAccess[];
  capabilities: string[];
}

export interface FolderAccess {
  entries: PathAccess[];
  /** How many come after these. */
  more: number;
}

/** One process that serves clients. */
export interface ServerView {
  pid: number;
  version: string;
  clients: {
    key: string;
    who: string;
    openedMs: number;
    roots: string[];
    programs: { id: string; title: string; startedMs: number }[];
  }[];
  /** Those in memory, with what their catalog and index say of themselves. */
  roots: { path: string; entries?: number; indexed_files?: number; index_bytes?: number }[];
}

export interface ServersView {
  servers: ServerView[];
  /** Whether each has had the time to answer. */
  hasHeardAll: boolean;
}

export interface StorageView {
  changes: number;
  journalBytes: number;
  cacheBytes: number;
}
