import { Git } from '../../repo/git.ts';
import { strayPartOf } from '../../repo/layout.ts';
import type { Repository } from '../../repo/repository.ts';
import type { Client } from '../tool.ts';
import type { Caller } from './context.ts';
import { Scope } from './scope.ts';

export interface Opened {
  git: Git;
  scope: Scope;
}

const createAnswers = (): WeakMap<Client, Set<string>> => new WeakMap();

function answersOf({ host, client }: Caller): Set<string> {
  const answers = host.runtime.service(createAnswers);
  if (!answers.has(client)) answers.set(client, new Set());
  return answers.get(client)!;
}

export function isConfirmed(caller: Caller, subject: string): boolean {
  return answersOf(caller).has(subject);
}

/** Asks a question whose yes holds, for whatever `subjects` stand for, as long as the client is connected. */
export function confirmOnce(caller: Caller, subjects: readonly string[], question: string, howToAllow: string): void {
  if (subjects.every((subject) => isConfirmed(caller, subject))) return;
  caller.confirm(question, howToAllow);
  for (const subject of subjects) answersOf(caller).add(subject);
}

/** The one way to open a repository for a client: the one at `cwd`, a local remote, a submodule or a work tree. */
export async function openRepository(
  caller: Caller,
  repository: Repository,
  settings?: Record<string, string>,
): Promise<Opened> {
  const git = await Git.open(repository, caller.host, settings);
  const stray = strayPartOf(git);
  if (stray) {
    confirmOnce(
      caller,
      [JSON.stringify([repository, stray])],
      `Let git use the repository at ${repository.top}, though ${stray}? It may then show or change what lies outside this client's scope.`,
      'execute_git can ask them. Or the user can make it self-contained (`git worktree repair`, `git repack -a -d`, or a fresh clone).',
    );
  }
  return { git, scope: new Scope(caller.guard, repository, git.config) };
}
