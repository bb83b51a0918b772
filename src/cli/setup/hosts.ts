import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { jsonFormat, tomlFormat, type ConfigFormat } from './formats.ts';

export interface Host {
  title: string;
  /** The user's own configuration, which applies in every project. */
  file(): string;
  format: ConfigFormat;
}

const folderFrom = (variable: string, ...inHome: string[]): string =>
  path.resolve(process.env[variable] || path.join(homedir(), ...inHome));

/** Where Electron applications keep their settings. */
function applicationData(): string {
  if (process.platform === 'darwin') return path.join(homedir(), 'Library', 'Application Support');
  if (process.platform === 'win32') return folderFrom('APPDATA', 'AppData', 'Roaming');
  return folderFrom('XDG_CONFIG_HOME', '.config');
}

/** Windows gives a packaged app its own copy of `APPDATA`, in which a file hides the one of the same name outside. */
function claudeDesktopFile(): string {
  const config = path.join('Claude', 'claude_desktop_config.json');
  const packages = path.join(folderFrom('LOCALAPPDATA', 'AppData', 'Local'), 'Packages');
  const packaged = path.join(packages, 'Claude_pzs8sxrjxfjjc', 'LocalCache', 'Roaming', config);
  return existsSync(packaged) ? packaged : path.join(applicationData(), config);
}

export const hosts = new Map<string, Host>(
  Object.entries({
    'claude-code': {
      title: 'Claude Code',
      file: () => path.join(folderFrom('CLAUDE_CONFIG_DIR'), '.claude.json'),
      format: jsonFormat('mcpServers', { type: 'stdio' }),
    },
    'claude-desktop': {
      title: 'Claude Desktop',
      file: claudeDesktopFile,
      format: jsonFormat('mcpServers'),
    },
    cursor: {
      title: 'Cursor',
      file: () => path.join(homedir(), '.cursor', 'mcp.json'),
      format: jsonFormat('mcpServers', { type: 'stdio' }),
    },
    vscode: {
      title: 'VS Code',
      file: () => path.join(applicationData(), 'Code', 'User', 'mcp.json'),
      format: jsonFormat('servers', { type: 'stdio' }),
    },
    codex: {
      title: 'Codex',
      file: () => path.join(folderFrom('CODEX_HOME', '.codex'), 'config.toml'),
      format: tomlFormat,
    },
    gemini: {
      title: 'Gemini CLI',
      file: () => path.join(homedir(), '.gemini', 'settings.json'),
      format: jsonFormat('mcpServers'),
    },
  }),
);
