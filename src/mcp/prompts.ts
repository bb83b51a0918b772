import type { Prompt, Server } from '@modelcontextprotocol/server';
import { invalidRequest, ScopeError } from '../base/errors.ts';
import { findNamed } from '../base/find-named.ts';
import { abridge } from '../base/text.ts';
import type { Turn } from '../engine/dispatcher.ts';
import { framingBytes } from '../engine/reply.ts';
import type { Guard } from '../guard/guard.ts';
import { gitTool } from '../tools/git/git.tool.ts';
import { readTool } from '../tools/read/read.tool.ts';
import type { Arguments, Tool } from '../tools/tool.ts';
import type { Session } from './session.ts';

/** A call that is made for the client, to fill a prompt. An `optional` one is left out if it fails. */
interface Lookup {
  tool: Tool;
  args: Arguments;
  optional?: boolean;
}

type Values = Record<string, string | undefined>;

interface PromptDeclaration extends Prompt {
  arguments: { name: 'cwd' | 'base' | 'path'; description: string; required?: boolean }[];
  request: string;
  /** The calls whose replies go with the request. They run as the client's own, so its scope holds. */
  lookups(values: Values, guard: Guard): Lookup[];
}

const cwdArgument = { name: 'cwd', description: 'A folder of the repository (default: the first root)' } as const;

function git(cwd: string | undefined, ...args: string[]): Lookup {
  return { tool: gitTool, args: { args, cwd } };
}

const prompts: PromptDeclaration[] = [
  {
    name: 'review_changes',
    description: 'Review the current changes of a repository',
    arguments: [
      cwdArgument,
      { name: 'base', description: 'A branch to compare with (default: only uncommitted work)' },
    ],
    request:
      'Review these changes. Look for bugs, missing tests and unclear code, and read the files around a change before ' +
      'you judge it; untracked files are only named here. Report the most serious findings first, each with its file and line.',
    lookups({ cwd, base }) {
      if (base?.startsWith('-')) throw invalidRequest('`base` starts with a dash. Name a branch or a commit.');
      const changes = base
        ? [git(cwd, 'diff', '--merge-base', base, '--')]
        : [git(cwd, 'diff', '--cached'), git(cwd, 'diff')];
      return [git(cwd, 'status', '--short', '--branch'), ...changes];
    },
  },
  {
    name: 'commit_message',
    description: 'Write a commit message for the staged changes',
    arguments: [cwdArgument],
    request:
      'Write a commit message for the staged changes, in the style of the recent commits: a short subject, then a ' +
      'body that says why. If nothing is staged, say so. Do not commit.',
    lookups: ({ cwd }) => [
      { ...git(cwd, 'log', '-10', '--format=%s'), optional: true },
      git(cwd, 'status', '--short'),
      git(cwd, 'diff', '--cached'),
    ],
  },
  {
    name: 'explain_file',
    description: 'Explain a file from its content and history',
    arguments: [{ name: 'path', description: 'The file', required: true }],
    request: 'Explain this file: what it is for, how it works, and what its history says about why it is this way.',
    lookups({ path }, guard) {
      const { real } = guard.readable(path!);
      const form = ['-20', '--date=short', '--format=%h %ad %an: %s'];
      const history = git(`${real}/..`, 'log', '--follow', ...form, '--', `:(literal)${real}`);
      return [
        { tool: readTool, args: { path } },
        { ...history, optional: true },
      ];
    },
  },
];

function findPrompt(name: string): PromptDeclaration {
  return findNamed('prompt', prompts, name);
}

function findArgument(prompt: PromptDeclaration, name: string): PromptDeclaration['arguments'][number] {
  const argument = prompt.arguments.find((each) => each.name === name);
  if (argument) return argument;
  const names = prompt.arguments.map((each) => each.name).join(', ');
  throw invalidRequest(`${prompt.name} has no argument "${abridge(name, 80)}". It takes: ${names}.`);
}

/** The replies' texts, which share the room of one reply. The cursor of a cut one works with its tool. */
async function consult(turn: Turn, lookups: readonly Lookup[], signal: AbortSignal): Promise<string[]> {
  const texts: string[] = [];
  let room = turn.workspace.access.maxReplyBytes;
  for (const [index, { tool, args, optional }] of lookups.entries()) {
    try {
      const maxBytes = Math.max(framingBytes + 500, Math.floor(room / (lookups.length - index)));
      const { text, result } = await turn.run(tool, { args, signal, maxBytes });
      if (result.exit_code) throw invalidRequest(text);
      texts.push(`Reply of ${tool.name} ${JSON.stringify(args)}:\n${text}`);
      room -= Buffer.byteLength(texts.at(-1)!);
    } catch (error) {
      if (!optional || !(error instanceof ScopeError)) throw error;
    }
  }
  return texts;
}

export function registerPrompts(server: Server, session: Session): void {
  server.setRequestHandler('prompts/list', () => ({
    prompts: prompts.map((prompt) => ({
      name: prompt.name,
      description: prompt.description,
      arguments: prompt.arguments,
    })),
  }));
  server.setRequestHandler('prompts/get', (request, context) =>
    session.answer(request, async (turn) => {
      const prompt = findPrompt((turn.command = abridge(request.params.name, 200)));
      const given = Object.entries(request.params.arguments ?? {});
      const values: Values = Object.fromEntries(
        given.map(([name, value]) => [findArgument(prompt, name).name, value || undefined]),
      );
      const missing = prompt.arguments.find(({ name, required }) => required && !values[name]);
      if (missing) throw invalidRequest(`${prompt.name} needs \`${missing.name}\`. Add it.`);
      const replies = await consult(turn, prompt.lookups(values, turn.guard), context.mcpReq.signal);
      const texts = [prompt.request, ...replies];
      return {
        description: prompt.description,
        messages: texts.map((text) => ({ role: 'user' as const, content: { type: 'text' as const, text } })),
      };
    }),
  );
}

/** Values for one argument of a prompt that start with what has been typed. `given` are the arguments so far. */
export async function completePromptArgument(
  turn: Turn,
  prompt: string,
  argument: { name: string; value: string },
  given: Values = {},
): Promise<string[]> {
  const { name } = findArgument(findPrompt(prompt), argument.name);
  if (name === 'base') {
    const branches = git(given.cwd || undefined, 'branch', '--all', '--format=%(refname:short)');
    const request = { args: branches.args, signal: new AbortController().signal };
    const listed = await turn.run(branches.tool, request).then(
      ({ result }) => result.stdout as string,
      () => '',
    );
    return listed.split('\n').filter((branch) => /^[^([\s]\S*$/.test(branch) && branch.startsWith(argument.value));
  }
  const { completePath } = await import('../tools/list/complete.ts');
  return completePath(turn.guard.silent, argument.value).filter((path) => name === 'path' || path.endsWith('/'));
}
