// Hosts hold back some of the user's variables. Without them ssh, proxies and `scopefs history` stop working.
import { chooseEnvironment } from '../../system/environment.ts';
import { chosenStateFolder } from '../../system/state-folder.ts';
import type { ServerEntry } from './formats.ts';

/** What an entry needs, so that the server gets its variables. `granted` are those of `--env`. The old entry's stay. */
export type PassVariables = (granted: string[], old?: ServerEntry) => Pick<ServerEntry, 'env' | 'env_vars'>;

const stateVariables = ['SCOPEFS_STATE_DIR', 'XDG_STATE_HOME'];
const proxyVariables = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY'];
const passedByCodex = ['HOME', 'LOGNAME', 'PATH', 'SHELL', 'USER', 'LANG', 'LC_ALL', 'TMPDIR', 'TZ'];
const heldBackByGemini = /AUTH|CERT/;

/** The names of the variables that git and programs would get from this shell. */
const namesInShell = (): string[] => Object.keys(chooseEnvironment(process.env));

/** Codex passes only a short list, and what `env_vars` names. A name that is not set does no harm there. */
export const forCodex: PassVariables = (granted, old) => {
  const usual = ['SSH_AUTH_SOCK', ...proxyVariables.flatMap((name) => [name, name.toLowerCase()]), ...stateVariables];
  const wanted = [...usual, ...namesInShell().toSorted(), ...granted].filter((name) => !passedByCodex.includes(name));
  return { env_vars: [...new Set([...(old?.env_vars ?? []), ...wanted])] };
};

/** A host that is started from the desktop has none of the shell's variables, and would use another journal. */
export const forOthers: PassVariables = (_, old) => {
  const isChosen = stateVariables.some((name) => process.env[name]);
  return isChosen && !stateVariables.some((name) => old?.env?.[name])
    ? { env: { SCOPEFS_STATE_DIR: chosenStateFolder() } }
    : {};
};

/** Gemini CLI drops what looks like a secret, such as `SSH_AUTH_SOCK`, unless the entry refers to it. */
export const forGemini: PassVariables = (granted, old) => {
  const names = [...namesInShell().filter((name) => heldBackByGemini.test(name)), ...granted];
  const references = names.filter((name) => old?.env?.[name] === undefined).map((name) => [name, `$${name}`]);
  return { env: { ...Object.fromEntries(references), ...forOthers(granted, old).env } };
};
