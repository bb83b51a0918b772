import { homedir } from 'node:os';
import path from 'node:path';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { resolveTyped, withSlashes } from '../base/paths.ts';
import { toRoots, warnOfMissingRoots, workingDirectoryRoot } from '../engine/roots.ts';
import type { Root } from '../policy/rule.ts';
import { FileHandle } from '../system/file-handle.ts';
import { exists } from '../system/files.ts';
import type { CommandLine } from './flags.ts';
import { print, warn } from './print.ts';
import { commandText } from './setup/entry.ts';

const template = (roots: string[]): string => `// What each assistant may do. A save takes effect at once.
// To see which rule decides for a path: scopefs check PATH --permissions THIS_FILE --client ID
{
  "version": 1,

  // The folders that are served. Nothing outside them can be reached.
  "roots": [${roots.map((root) => JSON.stringify(withSlashes(root))).join(', ')}],

  // Closed to every client, at any depth, such as "customer-data". Secrets such as .env are closed already.
  "deny": [],

  // A host is given one of these with --client ID.
  "clients": [
    {
      "client_id": "assistant",
      "permissions": {
        // What it may list, read and search. "/*" is all of every root, and "notes" is that folder in each root.
        "read": ["/*"],
        // What it may change. Leave the list empty for a client that only reads.
        "write": ["/*"],
        // Folders in which git may commit, and programs, named exactly, that may run in the sandbox.
        "execute": ["/*"],
        // Closed to this client, whatever is granted above.
        "deny": [],
        // What needs no confirmation, such as "git-network" for fetch and push.
        "allow": []
      }
    },
    {
      // A second client, which can look at files and history but change nothing.
      "client_id": "reviewer",
      "permissions": { "read": ["/*"] }
    }
  ]
}
`;

export async function run(line: CommandLine): Promise<number> {
  const cwd = process.cwd();
  const roots = line.positionals.length > 0 ? toRoots(line.positionals, cwd) : rootAt(cwd);
  warnOfMissingRoots(roots).forEach(warn);
  const file = resolveTyped(line.value('permissions') ?? 'scopefs.json', cwd, homedir());
  create(file, template(roots.map((root) => root.spelled)));
  print(
    [
      `Wrote ${file}. The client "assistant" may read, write and commit, and "reviewer" may only read.`,
      'Edit it as you like, and then give it to a host, as in:',
      `  ${commandText(['scopefs', 'setup', 'claude-desktop', '--permissions', file, '--client', 'assistant', '--write'])}`,
    ].join('\n'),
  );
  return 0;
}

function rootAt(cwd: string): Root[] {
  try {
    return workingDirectoryRoot(cwd);
  } catch {
    throw new ScopeError(
      'invalid_request',
      `${cwd} is too wide to serve by default. Name the folders, as in: scopefs init ~/projects`,
    );
  }
}

function create(file: string, text: string): void {
  if (!exists(path.dirname(file)))
    throw new ScopeError(
      'file_not_found',
      `The folder ${path.dirname(file)} does not exist. Make it, or name another.`,
    );
  try {
    FileHandle.open(file, 'wx').use((handle) => handle.write(text));
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw toScopeError(error, file);
    throw new ScopeError(
      'already_exists',
      `${file} exists, and was left as it is. Edit it, or name another with --permissions FILE.`,
    );
  }
}
