import { homedir } from 'node:os';
import path from 'node:path';
import { invalidRequest, toScopeError, unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf, resolveTyped } from '../base/paths.ts';
import { Guard } from '../guard/guard.ts';
import type { Launch } from '../policy/launch.ts';
import { Authority } from '../system/authority.ts';
import { direntsAt } from '../system/descriptor.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { loadAccess } from './access.ts';
import { knownClient, rememberedClients, type KnownClient } from './known-clients.ts';
import { labelOf } from './label.ts';
import { readPermissions } from './read-permissions.ts';
import { verdictsOf } from './verdicts.ts';
import type { ClientAccess, ClientView, FolderAccess, PathAccess } from './views.ts';

const authority = Authority.ambient('the user sees what is closed to a client too');
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Who may do what. Each answer is worked out anew, so it follows a save of a permissions file. */
export class AccessMap {
  /** `given` is a launch to show beside those that have run. */
  constructor(
    private readonly stateFolder: string,
    private readonly given?: Launch,
  ) {}

  /** Throws what a server would, for a mistake in the given flags or their file. */
  async checkGiven(): Promise<void> {
    if (this.given) await loadAccess(clientsOf(this.given)[0]?.launch ?? this.given, this.stateFolder);
  }

  clients(): ClientView[] {
    return this.#known().map(({ key, launch, startedMs, ...named }) => ({
      key,
      startedMs,
      who: labelOf(named),
      source: (launch.permissions ? [launch.permissions] : launch.roots.length > 0 ? launch.roots : ['.']).map(
        (typed) => resolveTyped(typed, launch.cwd, homedir()),
      ),
    }));
  }

  async rootsOf(key: string): Promise<ClientAccess> {
    const { guard, file } = await this.#open(key);
    const { roots, parts } = guard.policy;
    const paths = [...new Set(roots.map((root) => root.path))];
    return {
      file,
      roots: paths.map((root) => ({ ...judge(guard, root), name: root })),
      capabilities: [...parts.capabilities],
    };
  }

  /** Folders first. */
  async folder(key: string, folder: string, start = 0): Promise<FolderAccess> {
    const { guard } = await this.#open(key);
    const absolute = guard.absolute(folder);
    if (!guard.policy.rootOf(absolute)) throw invalidRequest(`${absolute} is outside the roots. Reload the page.`);
    try {
      const all = direntsAt(absolute).toSorted(
        (a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || byName(a.name, b.name),
      );
      const page = all.slice(start, start + limits.accessEntries);
      const entries = page.map(({ name }) => judge(guard, childOf(absolute, name)));
      return { entries, more: Math.max(0, all.length - start - page.length) };
    } catch (error) {
      throw toScopeError(error, absolute);
    }
  }

  /** For a path as the client would write it. It need not exist, nor lie in a root. */
  async explain(key: string, typed: string): Promise<PathAccess> {
    const { guard } = await this.#open(key);
    return judge(guard, guard.absolute(typed));
  }

  async #open(key: string): Promise<{ guard: Guard; file?: string }> {
    const known = this.#known().find((each) => each.key === key);
    if (!known) throw invalidRequest('That client is no longer known. Start its host again, and it will be listed.');
    const { policy, file } = await loadAccess(known.launch, this.stateFolder);
    return { guard: new Guard(authority, policy), file };
  }

  /** With the other clients of each permissions file, which may never have run. */
  #known(): KnownClient[] {
    const remembered = rememberedClients(this.stateFolder);
    const given = this.given ? clientsOf(this.given) : [];
    const all = new Map([...given, ...remembered].map((each) => [each.key, each]));
    const nameOf = ({ launch, client }: KnownClient): string => JSON.stringify([fileOf(launch), client]);
    const named = new Set([...all.values()].map(nameOf));
    for (const [permissions, launch] of new Map(remembered.map((each) => [fileOf(each.launch), each.launch]))) {
      if (permissions === undefined) continue;
      // One client's flags say nothing of another's.
      const bare = {
        ...launch,
        permissions,
        client: undefined,
        readOnly: false,
        roots: [],
        deny: [],
        unprotect: [],
        exec: [],
        allow: [],
      };
      for (const other of clientsOf(bare)) if (!named.has(nameOf(other))) all.set(other.key, other);
    }
    return [...all.values()];
  }
}

function fileOf({ permissions, cwd }: Launch): string | undefined {
  return permissions && resolveTyped(permissions, cwd, homedir());
}

/** All whom a launch could mean. */
function clientsOf(launch: Launch): KnownClient[] {
  const file = fileOf(launch);
  if (file === undefined) return [knownClient(launch, { client: 'local' })];
  const inFile = (): string[] => readPermissions(file).clients.map((each) => each.client_id);
  const ids = launch.client === undefined ? (unlessFailing(inFile) ?? []) : [launch.client];
  return ids.map((client) => knownClient({ ...launch, client }, { client }));
}

function judge(guard: Guard, absolute: string): PathAccess {
  const stats = unlessFailing(() => lstatOrNone(absolute));
  const type = !stats ? 'missing' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'file';
  const verdicts = verdictsOf(guard, absolute);
  const leadsInside =
    type === 'folder' && verdicts[0]!.answer === 'no' && guard.policy.visibilityOf(absolute) !== 'hidden';
  return { path: absolute, name: path.basename(absolute), type, verdicts, leadsInside };
}
