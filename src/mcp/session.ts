import { Connection, type Turn } from '../engine/dispatcher.ts';
import { protocolError } from './reply.ts';
import { Subscriptions } from './subscriptions.ts';

/** A connection over the protocol. It outlives the SDK's server objects, of which it may have several. */
export class Session extends Connection {
  readonly subscriptions = new Subscriptions(this.workspace, this.ending);

  /** Serves a resource, prompt or completion request. A failure becomes a JSON-RPC error. */
  answer<Result>({ method }: { method: string }, work: (turn: Turn) => Promise<Result>): Promise<Result> {
    return this.serve({ name: method }, work).catch((error: unknown) => Promise.reject(protocolError(error)));
  }
}
