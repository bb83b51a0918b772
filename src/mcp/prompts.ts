import type { Server } from '@modelcontextprotocol/server';
import type { Session } from './session.ts';

export function registerPrompts(_server: Server, _session: Session): void {}

/** Values for one argument of a prompt that start with what has been typed. */
export function completePromptArgument(
  _session: Session,
  _prompt: string,
  _argument: { name: string; value: string },
): Promise<string[]> {
  return Promise.resolve([]);
}
