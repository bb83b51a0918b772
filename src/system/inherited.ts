import { closeSync, constants, openSync, readFileSync } from 'node:fs';
import { unlessFailing } from '../base/errors.ts';
import { namesInFolder } from './files.ts';
import { hasProc } from './platform.ts';

const O_CLOEXEC = 0o2000000;

let known: number[] | undefined;

/** Node marks only the low ones that it was started with as close-on-exec. On macOS it closes all for a child. */
function inheritable(): number[] {
  return (hasProc ? namesInFolder('/proc/self/fd') : []).map(Number).filter((fd) => {
    const status = fd > 2 ? unlessFailing(() => readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8')) : undefined;
    const flags = /^flags:\s*(\d+)/m.exec(status ?? '')?.[1];
    return flags !== undefined && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  });
}

/**
 * Starts a child with `/dev/null` in the place of each descriptor that it would inherit unasked, since Node cannot
 * close one there. `looksAgain` also finds those that native code in this process has opened since the last look.
 */
export function withoutInherited<Slot, Child>(
  stdio: readonly Slot[],
  looksAgain: boolean,
  spawn: (stdio: (Slot | number | 'ignore')[]) => Child,
): Child {
  if (looksAgain || !known) known = inheritable();
  const covered = new Set(known.filter((fd) => fd >= stdio.length));
  if (covered.size === 0) return spawn([...stdio]);
  const nothing = openSync('/dev/null', constants.O_RDONLY);
  try {
    const length = Math.max(...covered) + 1;
    return spawn(Array.from({ length }, (_, fd) => stdio[fd] ?? (covered.has(fd) ? nothing : 'ignore')));
  } finally {
    closeSync(nothing);
  }
}
