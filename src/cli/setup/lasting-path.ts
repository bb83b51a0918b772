import { homedir } from 'node:os';
import path from 'node:path';
import { realPath } from '../../system/real-path.ts';

/** Package managers that keep each version in a folder which an upgrade deletes, and the links that they keep current. */
const lastingLinks: [versioned: RegExp, link: string][] = [
  [/^(.*)\/Cellar\/([^/]+)\/[^/]+\/(.*)$/, '$1/opt/$2/$3'],
  [/^(.*)\/Cellar\/[^/]+\/[^/]+\/(.*)$/, '$1/$2'],
  [/^(.*\/snap\/[^/]+)\/x?\d+\/(.*)$/, '$1/current/$2'],
  [/^(.*\\scoop\\apps\\[^\\]+)\\[^\\]+\\(.*)$/i, String.raw`$1\current\$2`],
  [/^\/nix\/store\/[^/]+\/(.*)$/, '~/.nix-profile/$1'],
  [/^\/nix\/store\/[^/]+\/(.*)$/, '/run/current-system/sw/$1'],
];

/** The same file, by a name that outlasts an upgrade if it has one. */
export function lastingPath(file: string): string {
  const links = lastingLinks
    .filter(([versioned]) => versioned.test(file))
    .map(([versioned, link]) => file.replace(versioned, link))
    .map((link) => (link.startsWith('~') ? path.join(homedir(), link.slice(1)) : link));
  return links.find((link) => realPath(link) === realPath(file)) ?? file;
}
