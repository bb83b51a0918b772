import type { SecretKind } from './secrets.ts';

/** What a rollback could not put back. Its old name may have protected it, so this one does too. */
export const keptPrefix = 'scopefs-kept-';

const patterns = (...groups: string[]): string[] => groups.flatMap((group) => group.split(', '));

const examples = 'example|sample|template|*.example|*.sample|*.template';

/** They name programs to run, and may hold those programs' tokens. */
const hostSettings = patterns(
  '.mcp.json, claude_desktop_config.json, .claude/settings.json, .claude/settings.local.json, .cursor/mcp.json',
  '.vscode/mcp.json, Code/User/mcp.json, Code/User/settings.json, Code/User/profiles/*/{mcp,settings}.json',
  '.copilot/mcp-config.json, .codex/config.toml, .gemini/settings.json, .zed/settings.json, .config/zed/settings.json',
  'mcp_config.json, cline_mcp_settings.json, .roo/mcp.json, .kiro/settings/mcp.json, .continue/config.{json,yaml}',
  'opencode.json, .aider.conf.yml',
);

/** Built-in protection. Each pattern matches at any depth, and `unprotect` lifts it. */
export const protection = {
  /** What usually holds a secret. */
  unreadable: patterns(
    '.envrc, .flaskenv, .dev.vars, .dev.vars.!(example|sample|template), .secrets, .secrets.{json,toml,yaml,yml}',
    '.streamlit/secrets.toml, local.settings.json, *.tfstate, *.tfstate.*, .terraformrc, terraform.rc, credentials.tfrc.json',
    'id_{rsa,dsa,ecdsa,ed25519}, *.p8, *.p12, *.pfx, *.pkcs12, *.ppk, *.jks, *.keystore, *.keytab, *.kdbx, *.ovpn',
    'credentials.json, client_secret*.json, service[-_]account*.json, serviceAccountKey.json, *-firebase-adminsdk-*.json',
    '.ssh, .aws, .azure, .oci, .gnupg, .password-store, .vault-token, .vault_pass, .vault_pass.txt, .config/sops/age',
    '.netrc, _netrc, .authinfo, .npmrc, .pypirc, .pgpass, .my.cnf, .mylogin.cnf, .htpasswd, .s3cfg, .boto, .databrickscfg',
    '.git-credentials, .config/git/credentials, .config/gh/hosts.yml, GitHub CLI/hosts.yml, .config/glab-cli, .config/hub',
    '.config/gcloud, AppData/Roaming/gcloud, .config/doctl, .config/rclone, .docker/config.json, .dockercfg',
    '.kube/config, kubeconfig, *.kubeconfig, .cargo/credentials, .cargo/credentials.toml, .gem/credentials',
    '.composer/auth.json, .config/composer/auth.json, pypoetry/auth.toml, .huggingface/token, .cache/huggingface/token',
    '.*_history, .histfile, fish_history, ConsoleHost_history.txt, .bash_sessions, .zsh_sessions',
    'Library/Keychains, .local/share/keyrings, logins.json, key4.db, Login Data, cookies.sqlite',
    // A browser's profile holds its cookies, and a history with the console's URL.
    '.config/{google-chrome*,chromium,BraveSoftware,microsoft-edge*,vivaldi,opera*,mozilla}, .mozilla, .librewolf',
    '.cache/{google-chrome*,chromium,BraveSoftware,microsoft-edge*,vivaldi,opera*,mozilla}, snap/chromium/common',
    '.var/app/{com.google.Chrome,org.chromium.Chromium,com.brave.Browser,com.microsoft.Edge,org.mozilla.firefox}',
    'Application Support/{Google,Chromium,BraveSoftware,Microsoft Edge,Vivaldi,Arc,Firefox,com.operasoftware.*}',
    'Library/{Safari,Cookies}, Library/Containers/com.apple.Safari, AppData/Roaming/{Mozilla,Opera Software}',
    'AppData/Local/{Chromium,BraveSoftware,Vivaldi}, AppData/Local/{Google,Microsoft}/{Chrome,Edge}',
    '.claude.json, .claude.json.*, .claude/.credentials.json, .codex/auth.json, .gemini/oauth_creds.json, .config/github-copilot',
    `${keptPrefix}*`,
  ),
  /** What makes a host, a shell or git run code, or widens this server's scope. */
  unwritable: [
    ...hostSettings,
    ...patterns(
      '.claude/hooks, .claude/agents, .claude/commands, .claude/skills, .claude/plugins, .gemini/extensions',
      'Claude/Claude Extensions, Claude/Claude Extensions Settings',
      '.cursor/cli.json, .cursor/hooks.json, .cursor/hooks, .cursor/environment.json, .codex/hooks.json, .windsurf/hooks.json',
      '.vscode/settings.json, .vscode/tasks.json, .vscode/launch.json, *.code-workspace, .devcontainer, .devcontainer.json',
      '.zed/tasks.json, .zed/debug.json, .fleet/run.json, .helix/languages.toml, *.sublime-project, *.sublime-build',
      '.idea/runConfigurations, .idea/{workspace,startup,watcherTasks,externalTools}.xml',
      '.exrc, .vimrc, .nvimrc, .nvim.lua, .config/nvim, .dir-locals.el, .emacs, .emacs.d, {,.}mise{,.local}.toml',
      '.envrc, .profile, .bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases',
      '.zshenv, .zprofile, .zshrc, .zlogin, .zlogout, .kshrc, .cshrc, .tcshrc, .config/fish',
      '.config/powershell, Microsoft.PowerShell_profile.ps1, Documents/PowerShell, Documents/WindowsPowerShell',
      'Start Menu/Programs/Startup, .config/autostart, .config/systemd, Library/LaunchAgents',
      // They choose the program that opens the console.
      'mimeapps.list, *-mimeapps.list, .local/share/{applications,mime,xfce4}, .config/xfce4/helpers.rc, .config/kdeglobals',
      '.mailcap, .config/*-flags.conf, Library/Preferences/com.apple.LaunchServices',
      '.gitconfig, .lfsconfig, .config/git, .githooks, .git-hooks, .husky, .huskyrc*, husky.config.*, .overcommit.yml',
      '.pre-commit-config.{yaml,yml}, {,.}lefthook{,-local}.{yml,yaml,json,toml}, .lefthook, .lefthook-local',
      '{,.}simple-git-hooks.*, .lintstagedrc*, lint-staged.config.*',
    ),
  ],
};

/** Names that only some secrets have. They are unreadable if what is there looks like one. */
export const ambiguous: Record<SecretKind, string[]> = {
  key: patterns('*.pem, *.key, *.pem{~,.bak,.old,.orig}, *.key{~,.bak,.old,.orig}, id_{rsa,dsa,ecdsa,ed25519}?!(*pub)'),
  config: [...hostSettings, ...patterns('*.tfvars, .yarnrc.yml, .m2/settings.xml, .gradle/gradle.properties')],
  env: patterns(
    `.env, .env~, .env.!(${examples}), .env-!(${examples}), .env_!(${examples}), .env !(${examples}), *.env`,
  ),
};

/** Transactions stage their files under names that start with this, and nothing else ever sees them. */
export const stagedPrefix = '.scopefs-tmp-';
