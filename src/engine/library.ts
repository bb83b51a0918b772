import path from 'node:path';
import { invalidRequest, ScopeError } from '../base/errors.ts';
import { chosenStateFolder } from '../system/state-folder.ts';
import type { Arguments } from '../tools/tool.ts';
import type { CallOptions, Files, OpenOptions } from './api.ts';
import { argumentsIn } from './arguments.ts';
import { Connection, findTool } from './dispatcher.ts';
import { Engine } from './engine.ts';
import { launchOf } from './launch.ts';
import { failureOf, type Reply, type Success } from './reply.ts';
import { listTools } from './tool-list.ts';
import { Workspace } from './workspace.ts';

export { ScopeError } from '../base/errors.ts';

type AnyTools = Record<string, { arguments: Arguments; result: Success['result'] }>;

/** Opens an engine of its own, for one client. */
export async function open(options: OpenOptions = {}): Promise<Files<AnyTools>> {
  const { stateFolder = chosenStateFolder(), confirm, warn = (text) => process.emitWarning(text), ...flags } = options;
  if ('askInBrowser' in flags) throw invalidRequest('"askInBrowser" is for the command. Pass "confirm" instead.');
  const engine = new Engine({ stateFolder: path.resolve(stateFolder), warn });
  const workspace = await Workspace.open(engine, launchOf(flags));
  const connection = new Connection(workspace);

  async function ask(
    name: string,
    args: unknown,
    { signal = new AbortController().signal, onProgress }: CallOptions,
    maxBytes?: number,
  ): Promise<Reply> {
    const agreed = new Set<string>();
    for (;;) {
      if (connection.ending.aborted) throw invalidRequest('This has been closed. Open it again.');
      const request = {
        args: argumentsIn(args),
        signal,
        maxBytes,
        progress: onProgress,
        canAsk: confirm !== undefined,
      };
      const reply = await connection.call(findTool(name), { ...request, confirmed: (each) => agreed.has(each) });
      if (reply.error) signal.throwIfAborted();
      if (!reply.error || reply.question === undefined || (await confirm?.(reply.question)) !== true) return reply;
      agreed.add(reply.question);
    }
  }

  return {
    async call(name, args, callOptions = {}) {
      const { result, error } = await ask(name, args, callOptions, flags.maxReplyBytes ?? Infinity);
      if (error) throw new ScopeError(error.code, error.message, error.details);
      return result;
    },
    async respond(name, args, callOptions = {}) {
      const { text, result } = await ask(name, args, callOptions).catch((error: unknown) =>
        error instanceof ScopeError ? failureOf(error, workspace.access.maxReplyBytes) : Promise.reject(error),
      );
      return { text, isError: !result, media: result?.media ?? [] };
    },
    tools: () => listTools({ ...workspace.access, structured: true }),
    async close() {
      connection.endInput();
      await connection.order.idle();
      workspace.close();
      await engine.close();
    },
  };
}
