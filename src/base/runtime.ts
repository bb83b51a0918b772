export type Warn = (message: string) => void;

export interface Service {
  /** For `scopefs daemon status`. */
  status?(): Record<string, unknown>;
  /** Whether a client is waiting on it or subscribed to it, so that it must not be freed. */
  inUse?(): boolean;
  close?(): void | Promise<void>;
}

/** Keeps state for code that is loaded on first use, and so would otherwise keep it in a module global. */
export class ServiceOwner {
  readonly services = new Map<unknown, Service>();

  /** The one object that `factory` makes for this owner, made on first need. */
  service<Made extends object>(factory: (owner: this) => Made): Made {
    if (!this.services.has(factory)) this.services.set(factory, factory(this));
    return this.services.get(factory) as Made;
  }

  /** A service is made after those that it uses, so the last closes first. */
  async close(): Promise<void> {
    const services = [...this.services.values()].toReversed();
    this.services.clear();
    for (const service of services) await service.close?.();
  }
}

/** What only the owner of the process knows. */
export interface Hints {
  onLargeRoot?: () => void;
  /** Hears that code which runs only once is about to share the cores with ripgrep. Gives what to call afterwards. */
  onFullCores?: () => () => void;
  /** Whether it ends after one call, so that nothing is worth building for later ones. */
  isShortLived?: boolean;
}

/** An engine, as the layers below it see it. */
export interface Runtime extends ServiceOwner {
  /** Where the journal, the audit log and hook trust live. It need not exist yet. */
  readonly stateFolder: string;
  readonly warn: Warn;
  readonly hints: Hints;
}
