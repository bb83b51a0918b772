import { CLIENT_INFO_META_KEY, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Readable, Writable } from 'node:stream';
import type { Workspace } from '../../engine/workspace.ts';
import { createServer } from '../server.ts';
import { Session } from '../session.ts';
import { DirectCalls } from './direct-calls.ts';
import { ListeningTransport } from './listening-transport.ts';

/** Serves one client over a pair of streams until its input ends and its calls finish. Gives the exit status. */
export function serveConnection(workspace: Workspace, input: Readable, output: Writable): Promise<number> {
  const session = new Session(workspace);
  return new Promise((resolve) => {
    const direct = new DirectCalls(session, (message) => transport.send(message));
    const transport: ListeningTransport = new ListeningTransport(session, input, output, {
      failFast: workspace.launch.failFast,
      waits: workspace.waits,
      intercept(message) {
        if (workspace.hostName === undefined) workspace.introduce(hostNameIn(message));
        return direct.take(message);
      },
      onInputEnd: () => session.endInput(),
      onFinished: () => resolve(finish()),
    });
    const entry = serveStdio(({ era }) => createServer(session, (direct.era = era)), { transport });

    async function finish(): Promise<number> {
      session.endInput();
      direct.cancelAll();
      await entry.close();
      // A cancelled change may still be putting things in order.
      await session.order.idle();
      return transport.failed ? 1 : 0;
    }
  });
}

/** One era names the host in `initialize`, the other in each request. */
function hostNameIn(message: JSONRPCMessage): unknown {
  if (!('method' in message)) return undefined;
  const { method, params } = message;
  const info = method === 'initialize' ? params?.clientInfo : params?._meta?.[CLIENT_INFO_META_KEY];
  return (info as { name?: unknown } | undefined)?.name;
}
