export const entryPoint = 'dist/bundle-entry.mjs';

/** The manifest of a bundle for one system, from package.json. */
export function manifestFor(system, { name, version, license, engines }) {
  return {
    manifest_version: '0.3',
    name,
    display_name: name,
    version,
    description: 'Read, search and edit the files in the folders that you choose. Every change can be undone.',
    long_description:
      'Claude can list, read, search and edit the files in the folders that you choose, and nothing else. It reads PDFs, ' +
      'Word files, spreadsheets and slides too. Passwords and keys stay closed. When a change needs your consent, a page ' +
      'opens in your browser, where you can also see each change and take it back.',
    author: { name: 'The scopefs authors' },
    license,
    server: {
      type: 'node',
      entry_point: entryPoint,
      mcp_config: {
        command: 'node',
        args: [
          `\${__dirname}/${entryPoint}`,
          '${user_config.read_only}',
          '${user_config.show_console}',
          '${user_config.folders}',
        ],
      },
    },
    // Which tools there are depends on the settings.
    tools_generated: true,
    prompts_generated: true,
    compatibility: { platforms: [system], runtimes: { node: `${engines.node}.0` } },
    user_config: {
      folders: {
        type: 'directory',
        title: 'Folders',
        description: 'The folders that Claude may use.',
        multiple: true,
        required: true,
      },
      read_only: {
        type: 'boolean',
        title: 'Read only',
        description: 'Claude may read and search these folders, but change nothing.',
        default: false,
      },
      show_console: {
        type: 'boolean',
        title: 'Show changes in the browser',
        description: 'Whenever the extension starts, open a page where you can see each change and take it back.',
        default: false,
      },
    },
  };
}
