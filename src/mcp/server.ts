import { Server } from '@modelcontextprotocol/server';
import { limits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import type { Policy } from '../policy/policy.ts';
import { version } from '../system/installation.ts';
import { registerCompletion } from './completion.ts';
import { LegacySubscriptions } from './legacy-subscriptions.ts';
import { registerPrompts } from './prompts.ts';
import { registerResources } from './resources.ts';
import type { Session } from './session.ts';
import { registerTools } from './tool-calls.ts';

export const serverInfo = { name: 'scopefs', version };

function instructionsFor(policy: Policy): string {
  return [
    `Files and git under: ${abridge(policy.roots.map((root) => root.path).join(', '), 1000)}.`,
    'Relative paths start at the first of these. `list` with no arguments shows your rights.',
    'Find things with `search`, then `read` only the lines you need; `read` takes several paths at once.',
    ...(policy.grants('write')
      ? ['Prefer `edit` to rewriting a file. Each change returns an undo_id for `undo`.']
      : []),
    'A reply that starts with [cut: continues when you pass its next_cursor as `cursor`.',
    "A denial is the user's choice: tell them what it says, and do not work around it.",
  ].join('\n');
}

/** An SDK server for either era. It holds no state of its own, since the SDK may ask for several. */
export function createServer(session: Session, era: 'modern' | 'legacy' = 'modern'): Server {
  const server = new Server(serverInfo, {
    capabilities: {
      tools: { listChanged: true },
      resources: { subscribe: true, listChanged: true },
      prompts: {},
      completions: {},
    },
    instructions: instructionsFor(session.workspace.access.policy),
    inputRequired: { roundTimeoutMs: limits.confirmationMs },
  });
  registerTools(server, session);
  registerResources(server, session, era === 'legacy' ? new LegacySubscriptions(server, session) : undefined);
  registerCompletion(server, session);
  registerPrompts(server, session);
  return server;
}
