import { homedir } from 'node:os';
import path from 'node:path';
import { exists } from '../../system/files.ts';
import { platform } from '../../system/platform.ts';
import { jsonFormat, type ConfigFormat } from './formats.ts';
import { tomlFormat } from './toml.ts';
import { forCodex, forGemini, forOthers, type PassVariables } from './variables.ts';

export interface Host {
  title: string;
  /** The user's own configuration, which applies in every project. */
  file(): string;
  format: ConfigFormat;
  passVariables: PassVariables;
}

const chosenFolder = (variable: string, inHome = ''): string =>
  path.resolve(process.env[variable] || path.join(homedir(), inHome));

/** Windows gives a packaged app its own copy of `APPDATA`, in which a file hides the one of the same name outside. */
function claudeDesktopFile(): string {
  const config = path.join('Claude', 'claude_desktop_config.json');
  const packages = path.join(chosenFolder('LOCALAPPDATA', 'AppData/Local'), 'Packages');
  const packaged = path.join(packages, 'Claude_pzs8sxrjxfjjc', 'LocalCache', 'Roaming', config);
  return exists(packaged) ? packaged : path.join(platform.configHome(), config);
}

export const hosts = new Map<string, Host>(
  Object.entries({
    'claude-code': {
      title: 'Claude Code',
      file: () => path.join(chosenFolder('CLAUDE_CONFIG_DIR'), '.claude.json'),
      format: jsonFormat('mcpServers', { type: 'stdio' }),
      passVariables: forOthers,
    },
    'claude-desktop': {
      title: 'Claude Desktop',
      file: claudeDesktopFile,
      format: jsonFormat('mcpServers'),
      passVariables: forOthers,
    },
    cursor: {
      title: 'Cursor',
      file: () => path.join(homedir(), '.cursor', 'mcp.json'),
      format: jsonFormat('mcpServers', { type: 'stdio' }),
      passVariables: forOthers,
    },
    vscode: {
      title: 'VS Code',
      file: () => path.join(platform.configHome(), 'Code', 'User', 'mcp.json'),
      format: jsonFormat('servers', { type: 'stdio' }),
      passVariables: forOthers,
    },
    codex: {
      title: 'Codex',
      file: () => path.join(chosenFolder('CODEX_HOME', '.codex'), 'config.toml'),
      format: tomlFormat,
      passVariables: forCodex,
    },
    gemini: {
      title: 'Gemini CLI',
      file: () => path.join(chosenFolder('GEMINI_CLI_HOME'), '.gemini', 'settings.json'),
      format: jsonFormat('mcpServers'),
      passVariables: forGemini,
    },
  }),
);
