import type { Server } from '@modelcontextprotocol/server';
import type { LegacySubscriptions } from './legacy-subscriptions.ts';
import { uriTemplate } from './resource-uri.ts';
import type { Session } from './session.ts';

export function registerResources(server: Server, session: Session, legacy: LegacySubscriptions | undefined): void {
  const { subscriptions } = session;
  // Taken before the disk is read, so that a subscription counts only if it will report a later change.
  const cacheHints = (uri?: string): object =>
    legacy ? {} : { cacheScope: 'private', ttlMs: subscriptions.ttlMs(uri) };

  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: [{ uriTemplate, name: 'file', description: 'A file or folder, by its absolute path' }],
  }));

  server.setRequestHandler('resources/list', (request, { mcpReq }) =>
    session.answer(request, async (turn) => {
      // Hosts list unasked as they start. The catalog of a large root takes seconds, which must not hold up a change.
      turn.stepAside();
      subscriptions.hasListed = true;
      await legacy?.followList();
      const { listResources } = await import('./resource-list.ts');
      return { ...cacheHints(), ...(await listResources(turn, request.params?.cursor, mcpReq.signal)) };
    }),
  );

  server.setRequestHandler('resources/read', (request, { mcpReq: { signal } }) =>
    session.answer(request, async ({ guard, workspace }) => {
      const { uri } = request.params;
      const { readResource } = await import('./resource-content.ts');
      return { ...cacheHints(uri), contents: [await readResource({ guard, runtime: workspace.engine, signal }, uri)] };
    }),
  );
}
