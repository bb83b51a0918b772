import { once } from 'node:events';
import type { Socket } from 'node:net';
import { devNull } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { notSupported } from '../base/errors.ts';
import { SECOND } from '../base/limits.ts';
import { findOnPath, type Environment } from './environment.ts';
import { FileHandle } from './file-handle.ts';
import { platform } from './platform.ts';
import { spawnChild } from './process.ts';

/** An opener that has not failed by then may have become the browser. */
const patienceMs = 5 * SECOND;

/** Opens a file as a double click would. What that starts outlives this process. */
export async function openOnDesktop(file: string, environment: Environment): Promise<void> {
  const program = findOnPath(platform.opener, environment);
  if (!program) throw notSupported(`No browser can be opened, since ${platform.opener} is not on PATH.`);
  // Not `startProcess`, which ends a child's group with the child.
  const child = FileHandle.open(devNull, 'w').use((log) =>
    spawnChild({ program, args: [file], cwd: path.parse(file).root, environment, log }),
  );
  (child.stdout as Socket | null)?.resume().unref();
  child.unref();
  const [code] = await Promise.race([once(child, 'exit'), sleep(patienceMs, [0], { ref: false })]);
  // Explorer exits with 1 when it has succeeded.
  if (code !== 0 && !platform.isWindows) throw notSupported(`No browser was opened: ${platform.opener} failed.`);
}
