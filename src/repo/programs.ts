import path from 'node:path';
import { isWithin, resolveTyped } from '../base/paths.ts';
import { findOnPath } from '../system/environment.ts';
import { exists } from '../system/files.ts';
import { realPath } from '../system/real-path.ts';
import { homeOf, type Config, type Setting } from './config.ts';
import { isStockFilter } from './lfs.ts';
import type { Repository } from './repository.ts';
import type { GitEnvironment } from './start-git.ts';

/** When git would run a configured program. Those for `display` and `speed` are never needed for a right result. */
export type Purpose = 'filter' | 'merge' | 'sign' | 'commit' | 'network' | 'hook' | 'display' | 'speed';

/** The keys that name programs, and the value that stands for "none". Editors and pagers never run at all. */
const programKeys: readonly [key: RegExp, purpose: Purpose, none?: string][] = [
  [/^filter\..*\.(clean|smudge|process)$/s, 'filter', ''],
  [/^lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.path)$/s, 'filter', ''],
  [/^merge\..*\.driver$/s, 'merge', 'false'],
  [/^gpg\.(openpgp\.)?program$/, 'sign', 'gpg'],
  [/^gpg\.x509\.program$/, 'sign', 'gpgsm'],
  [/^gpg\.ssh\.program$/, 'sign', 'ssh-keygen'],
  [/^gpg\.ssh\.defaultkeycommand$/, 'sign', 'false'],
  [/^trailer\..*\.(cmd|command)$/s, 'commit', 'true'],
  [/^core\.(sshcommand|askpass|gitproxy|alternaterefscommand)$/, 'network'],
  [/^credential\.(.*\.)?helper$/s, 'network'],
  [/^remote\..*\.(uploadpack|receivepack|vcs)$/s, 'network'],
  [/^hook\..*\.command$/s, 'hook', 'true'],
  [/^diff\..*\.textconv$/s, 'display', 'cat'],
  [/^core\.fsmonitor$/, 'speed', 'false'],
];

/** A program that the user has not vouched for. */
export interface Program {
  key: string;
  command: string;
  purpose: Purpose;
  /** The files in a root or in the repository that the command names. */
  files: string[];
  /** What to set the key to so that it does not run: the user's own value, or none. */
  replacement: string | undefined;
}

/** Tells the user's own settings from those that a repository, or a client through its files, could have made. */
export class Provenance {
  /** It lasts for one call, in which many settings name the same file or program. */
  readonly #exposed = new Map<string, boolean>();
  readonly #onPath = new Map<string, string | undefined>();

  constructor(
    private readonly repository: Repository,
    private readonly host: GitEnvironment,
  ) {}

  isExposed(absolute: string): boolean {
    if (!this.#exposed.has(absolute)) {
      const folders = [...this.host.roots, this.repository.top, this.repository.commonDirectory];
      const isInside = (name: string): boolean => folders.some((folder) => isWithin(name, folder));
      this.#exposed.set(absolute, isInside(absolute) || isInside(realPath(absolute)));
    }
    return this.#exposed.get(absolute)!;
  }

  isUsers(setting: Setting): boolean {
    return setting.isUsers && !this.isExposed(setting.file);
  }

  untrustedPrograms({ settings, dormant }: Config): Program[] {
    const named = [...settings, ...dormant].flatMap((setting) => {
      const entry = programKeys.find(([key]) => key.test(setting.key));
      if (!entry) return [];
      const files = this.#exposedFiles(setting.value);
      const isKnown = this.isUsers(setting) || isStockFilter(setting.key, setting.value);
      return [{ setting, files, purpose: entry[1], none: entry[2], trusted: isKnown && !files[0] }];
    });
    return named.flatMap(({ setting: { key, value }, files, purpose, none, trusted }) => {
      const own = named.findLast(
        (other) => other.trusted && other.setting.key === key && !dormant.includes(other.setting),
      )?.setting.value;
      if (trusted || value === own || value === '') return [];
      return [{ key, command: value, purpose, files, replacement: own ?? none }];
    });
  }

  #findOnPath(name: string): string | undefined {
    if (!this.#onPath.has(name)) this.#onPath.set(name, findOnPath(name, this.host.environment));
    return this.#onPath.get(name);
  }

  /** Git runs these commands at the top of the work tree, so that is where a relative word leads. */
  #exposedFiles(command: string): string[] {
    const { environment } = this.host;
    const words = [...command.matchAll(/"([^"]+)"|'([^']+)'|[^\s"'!;|&<>()=]+/g)].map(
      ([word, double, single]) => double ?? single ?? word,
    );
    return words.flatMap((word, index) => {
      const spelled = word.replace(/^\$\{?HOME\}?/, '~');
      const isPath = path.basename(spelled) !== spelled;
      const file =
        index === 0 && !isPath
          ? this.#findOnPath(word)
          : resolveTyped(spelled, this.repository.top, homeOf(environment));
      // A later bare word, as in `sh clean.sh`, is taken for a file only if it has the look of one and is there.
      const counts = isPath || index === 0 || (/\w\.\w/.test(word) && exists(file!));
      return file !== undefined && counts && this.isExposed(file) ? [file] : [];
    });
  }
}
