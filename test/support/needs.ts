import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { TestRunner } from 'vitest';
import { lazy } from '../../src/base/lazy.ts';
import { sleepNow } from '../../src/base/scheduling.ts';
import { hasSandbox } from '../programs/announce.ts';

/** The system whose logic the server runs. On Linux it may be another than the kernel's. */
export const platform = process.env.TEST_PLATFORM ?? process.platform;
export const onWindows = process.platform === 'win32';
const onWine = onWindows && process.env.WINECONFIGDIR !== undefined;

/** Tries something in an empty folder on the disk that the tests use. */
function onDisk(attempt: (at: (name: string) => string) => boolean) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'scopefs-'));
  try {
    return attempt((name) => path.join(folder, name));
  } catch {
    return false;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

const succeeds = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;
const findsBy = (made: string, asked: string) => onDisk((at) => (fs.mkdirSync(at(made)), fs.existsSync(at(asked))));
const isInstalled = (program: string) => spawnSync(program, ['-?']).error === undefined;
const onLinux = () => process.platform === 'linux';

/** What some tests need: how to tell that it is there, and why it may not be. The server is never asked. */
const abilities = {
  'symbolic links': [
    () => onDisk((at) => (fs.symlinkSync('to', at('link')), fs.readlinkSync(at('link')) === 'to')),
    onWine ? 'Wine makes none' : 'Windows needs Developer Mode for them',
  ],
  "git's shell": [() => succeeds('git', '-c', 'alias.try=!true', 'try'), 'Wine cannot run it'],
  'long paths': [() => !onWine, 'Wine stops at about 260 characters'],
  'outgoing connections': [() => !onWine, 'npm cannot connect under Wine'],
  'a way to end descendants': [() => platform === process.platform && !onWine, "only Windows' own taskkill has /t"],
  'a rename to another case by git': [() => !onWine, 'Wine leaves the name as it is'],
  "Windows' own cmd.exe": [() => onWindows && !onWine, "Wine's expands a % twice, and looks in the working directory"],
  'a shell': [() => !onWindows, 'Windows has no /bin/sh'],
  modes: [() => platform !== 'win32', 'Windows has only a read-only flag'],
  signals: [() => !onWindows, 'Windows ends a process without telling it'],
  'a rename over an open file': [() => !onWindows, 'Windows refuses it'],
  FIFOs: [() => !onWindows, 'Windows has none'],
  'any name': [() => platform !== 'win32', 'Windows forbids some characters and names'],
  'names that differ only in case': [() => !findsBy('a', 'A'), 'this disk takes them for one'],
  'names that differ only in Unicode form': [() => !findsBy('\u00e9', 'e\u0301'), 'this disk takes them for one'],
  'names that are not UTF-8': [onLinux, 'only Linux allows them'],
  'a disk that ignores case': [() => !onLinux() && findsBy('a', 'A'), 'this one minds it'],
  'sparse files': [
    () =>
      onDisk((at) => (fs.writeFileSync(at('a'), ''), fs.truncateSync(at('a'), 2 ** 20), !fs.statSync(at('a')).blocks)),
    'this disk makes none unasked',
  ],
  'creation times': [
    () =>
      onDisk((at) => {
        fs.writeFileSync(at('a'), '');
        const { birthtimeMs } = fs.statSync(at('a'));
        sleepNow(30);
        fs.renameSync(at('a'), at('b'));
        return birthtimeMs > 0 && fs.statSync(at('b')).birthtimeMs === birthtimeMs;
      }),
    'this disk keeps none',
  ],
  'batch files': [() => onWindows, 'only Windows has them'],
  'drive letters': [() => onWindows, 'only Windows has them'],
  'a second disk': [() => onLinux() && fs.existsSync('/dev/shm'), 'only Linux has one at a known place'],
  inotify: [onLinux, 'only Linux has it'],
  '/proc': [onLinux, 'only Linux has it'],
  "Linux's ACLs": [onLinux, 'only Linux has them'],
  mounts: [
    () => onLinux() && succeeds('unshare', '-rm', 'mount', '-t', 'tmpfs', 'none', '/mnt'),
    'they take Linux with user namespaces',
  ],
  // Without its capabilities, root is then as bound as any user.
  "another user's files": [
    () => onLinux() && process.getuid!() === 0 && succeeds('setpriv', '--version'),
    'they take root on Linux, and setpriv',
  ],
  'unreadable files': [() => Boolean(process.getuid?.()), 'no mode keeps out root, or anybody on Windows'],
  "bash's globstar": [
    () => !onWindows && succeeds('bash', '--norc', '-O', 'globstar', '-c', ':'),
    'the bash of macOS is too old, and Windows has none',
  ],
  bubblewrap: [() => hasSandbox, 'it takes Linux with user namespaces'],
  'extended attributes': [onLinux, 'they are tested on Linux alone'],
  'ACLs that cannot be copied': [() => platform !== 'linux', "Linux's can"],
  'room for a long socket path': [
    () => process.platform !== 'darwin',
    'the temporary folder of macOS takes half of its hundred bytes',
  ],
  'the code for Windows': [() => platform === 'win32', 'this is another system'],
  'the code for macOS': [() => platform === 'darwin', 'this is another system'],
  reftable: [() => onDisk((at) => succeeds('git', 'init', '--ref-format=reftable', at('a'))), 'git has it from 2.45'],
  'git-lfs': [() => isInstalled('git-lfs'), 'it is not installed'],
  openssl: [() => isInstalled('openssl'), 'it is not installed'],
  'ssh-keygen': [() => isInstalled('ssh-keygen'), 'it is not installed'],
} satisfies Record<string, [isThere: () => boolean, whyNot: string]>;

type Ability = keyof typeof abilities;

const answers = new Map(Object.entries(abilities).map(([ability, [isThere]]) => [ability, lazy(isThere)]));

/** For the part of a test that not every system can run. */
export const has = (ability: Ability) => answers.get(ability)!();

/** Skips the running test, with the reason, unless the system has all of these. */
export function needs(...wanted: Ability[]) {
  const missing = wanted.find((ability) => !has(ability));
  if (missing) TestRunner.getCurrentTest()!.context.skip(`needs ${missing}: ${abilities[missing][1]}`);
}

/** These entries of a fixture, or items of a list, where the system can have them. */
export function given<Part extends object>(ability: Ability, part: Part): Part {
  return has(ability) ? part : ((Array.isArray(part) ? [] : {}) as Part);
}
