import type { Server } from '@modelcontextprotocol/server';
import { invalidRequest } from '../base/errors.ts';
import { completePromptArgument } from './prompts.ts';
import { uriTemplate } from './resource-uri.ts';
import type { Session } from './session.ts';

/** The protocol allows no more. */
const mostValues = 100;

export function registerCompletion(server: Server, session: Session): void {
  server.setRequestHandler('completion/complete', (request) =>
    session.answer(request, async (turn) => {
      const { ref, argument } = request.params;
      if (ref.type === 'ref/resource' && (ref.uri !== uriTemplate || argument.name !== 'path'))
        throw invalidRequest(`There is nothing to complete here. Ask for \`path\` of ${uriTemplate}.`);
      const all =
        ref.type === 'ref/prompt'
          ? await completePromptArgument(turn, ref.name, argument, request.params.context?.arguments)
          : (await import('../tools/list/complete.ts')).completePath(turn.guard.silent, argument.value);
      return { completion: { values: all.slice(0, mostValues), total: all.length, hasMore: all.length > mostValues } };
    }),
  );
}
