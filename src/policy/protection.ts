/** What a rollback could not put back. Its old name may have protected it, so this one does too. */
export const keptPrefix = 'scopefs-kept-';

const patterns = (...groups: string[]): string[] => groups.flatMap((group) => group.split(', '));

/** Built-in protection. Each pattern matches at any depth, and `unprotect` lifts it. */
export const protection = {
  /** What usually holds a secret. */
  unreadable: patterns(
    '.env, .env.!(example|sample|template|*.example|*.sample|*.template)',
    'id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}, *.pem, *.key, *.p12, *.pfx, *.ppk, *.jks, *.keystore',
    '.ssh, .aws, .azure, .gnupg, .password-store, .netrc, _netrc, .npmrc, .pypirc, .pgpass, .vault-token',
    '.git-credentials, .config/git/credentials, .config/gh/hosts.yml, .config/gcloud, AppData/Roaming/gcloud',
    'GitHub CLI/hosts.yml, Library/Keychains, .docker/config.json, .kube/config',
    '.cargo/credentials, .cargo/credentials.toml, .gem/credentials',
    '.claude.json, .claude/.credentials.json, .codex/auth.json, .gemini/oauth_creds.json',
    `${keptPrefix}*`,
  ),
  /** What makes a host, a shell or git run code, or widens this server's scope. */
  unwritable: patterns(
    '.mcp.json, claude_desktop_config.json, .claude/settings.json, .claude/settings.local.json',
    '.claude/hooks, .claude/agents, .claude/commands, .claude/skills, .claude/plugins',
    '.cursor/mcp.json, .cursor/cli.json, .cursor/hooks.json, .cursor/hooks',
    '.vscode/mcp.json, .vscode/settings.json, .vscode/tasks.json',
    'Code/User/mcp.json, Code/User/settings.json, Code/User/profiles/*/{mcp,settings}.json',
    '.copilot/mcp-config.json, .codex/config.toml, .codex/hooks.json, .gemini/settings.json, .gemini/extensions',
    '.envrc, .profile, .bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases',
    '.zshenv, .zprofile, .zshrc, .zlogin, .zlogout, .kshrc, .cshrc, .tcshrc, .config/fish',
    '.config/powershell, Microsoft.PowerShell_profile.ps1, Documents/PowerShell, Documents/WindowsPowerShell',
    'Start Menu/Programs/Startup, .config/autostart, .config/systemd, Library/LaunchAgents',
    '.gitconfig, .config/git, .githooks, .git-hooks, .husky',
  ),
};

/** Transactions stage their files under names that start with this, and nothing else ever sees them. */
export const stagedPrefix = '.scopefs-tmp-';
