import { toScopeError, unlessFailing } from '../base/errors.ts';
import { ServiceOwner, type Hints, type Runtime, type Warn } from '../base/runtime.ts';
import { SharedRoots } from '../catalog/shared-roots.ts';
import { Journal } from '../journal/journal.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { AuditLog } from './audit-log.ts';
import { Presence } from './presence.ts';
import { RateLimiter } from './rate-limit.ts';

/** Owns all that the clients of one state folder share. A process may have several. */
export class Engine extends ServiceOwner implements Runtime {
  readonly stateFolder: string;
  readonly warn: Warn;
  readonly journal: Journal;
  readonly audit = new AuditLog(this);
  readonly rates = new RateLimiter();
  readonly roots = new SharedRoots();
  readonly presence = new Presence(this);
  /** Opens the waiting questions in a browser, found as the client would find git. The process's owner sets it. */
  showQuestions?: (host: GitEnvironment) => Promise<void>;

  constructor(
    { stateFolder, warn }: Pick<Runtime, 'stateFolder' | 'warn'>,
    readonly hints: Hints = {},
  ) {
    super();
    this.stateFolder = stateFolder;
    this.warn = warn;
    this.journal = new Journal(this);
  }

  /** Puts in order what a crash has left. Most starts find nothing, and load nothing. Reading needs no state folder. */
  async recover(): Promise<void> {
    for (const record of unlessFailing(() => this.journal.activeRecords()) ?? []) {
      const { recoverIfOrphaned } = await import('../journal/recovery.ts');
      await recoverIfOrphaned(this.journal, record, { waitForDrive: true }).catch((error: unknown) =>
        this.warn(`An interrupted change could not be put in order: ${toScopeError(error).message}`),
      );
    }
  }

  override async close(): Promise<void> {
    this.presence.close();
    await this.journal.close();
    this.audit.flush();
    await this.roots.close();
    await super.close();
  }
}
