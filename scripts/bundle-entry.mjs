// What Claude Desktop starts, as dist/bundle-entry.mjs. It runs inside Electron, which cannot start another Node, so the
// settings are turned into a command line for this very process.
import { chmodSync, existsSync } from 'node:fs';
import path from 'node:path';

const [readOnly, showConsole, ...folders] = process.argv.slice(2);
if (folders.length === 0) {
  console.error('scopefs: No folder is chosen. Choose one under Settings, Extensions, scopefs.');
  process.exit(2);
}

// Claude Desktop unpacks each file without its mode.
const ripgrep = path.join(
  import.meta.dirname,
  `../node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`,
);
try {
  if (existsSync(ripgrep)) chmodSync(ripgrep, 0o755);
} catch (error) {
  console.error(`scopefs: ${error.message}`);
}

// Electron would show a user's .asar file as a folder.
process.noAsar = true;

process.argv.splice(
  2,
  Infinity,
  '--ask-in-browser',
  // A switch that was not filled in gives the fewer rights.
  ...(readOnly === 'false' ? [] : ['--read-only']),
  ...(showConsole === 'true' ? ['--open-console'] : []),
  ...folders.map((folder) => `--root=${folder}`),
);
await import('./scopefs.cjs');
