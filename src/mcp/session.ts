import { setMaxListeners } from 'node:events';
import { Order } from '../engine/order.ts';
import type { Workspace } from '../engine/workspace.ts';
import { Subscriptions } from './subscriptions.ts';

/** One connection of a client. It outlives the SDK's server objects, of which a connection may have several. */
export class Session {
  readonly order = new Order();
  readonly subscriptions: Subscriptions;
  readonly #ending = new AbortController();

  constructor(readonly workspace: Workspace) {
    setMaxListeners(0, this.#ending.signal);
    this.subscriptions = new Subscriptions(workspace, this.#ending.signal);
  }

  /** Aborts at the end of input. */
  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  /** Ends waits and subscriptions. Accepted calls go on. */
  endInput(): void {
    this.#ending.abort();
  }
}
