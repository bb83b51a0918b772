import { systemCode } from '../../base/errors.ts';
import { namesInFolder, statOrNone } from '../files.ts';
import { isSameFile, lstat } from '../status.ts';
import { linkTargetOf } from './entries.ts';

/**
 * Whether a process in a sandbox is in a folder, or has a file open, that it could no longer reach by name. A rename
 * from outside can carry one under a mask or out of the roots. `initPid` is the sandbox's first process.
 */
export function holdsMovedEntry(initPid: number | undefined): boolean {
  if (initPid === undefined) return false;
  const [root, mounts] = [`/proc/${initPid}/root`, linkTargetOf(`/proc/${initPid}/ns/mnt`)];
  // Until the sandbox is made, that is still the machine's own /proc.
  if (mounts === undefined || linkTargetOf(`${root}/proc/1/ns/mnt`) !== mounts) return false;
  const isMoved = (link: string): boolean => {
    const [name, held] = [linkTargetOf(link), statOrNone(link)];
    if (!held?.nlink || !name?.startsWith('/') || /^\/(proc|dev)\/| \(deleted\)$|\uFFFD/.test(name)) return false;
    try {
      const named = lstat(root + name);
      if (named && isSameFile(named, held)) return false;
    } catch (error) {
      if (systemCode(error) !== 'ENOTDIR') return false;
    }
    // The program may be renaming it, or be ending.
    return linkTargetOf(link) === name && statOrNone(root) !== undefined;
  };
  return namesInFolder(`${root}/proc`).some((pid) => {
    const folder = `${root}/proc/${pid}`;
    // The first is bubblewrap's own. One with other mounts is in a sandbox of the program's making.
    if (!/^\d+$/.test(pid) || pid === '1' || linkTargetOf(`${folder}/ns/mnt`) !== mounts) return false;
    const links = [`${folder}/cwd`, ...namesInFolder(`${folder}/fd`).map((fd) => `${folder}/fd/${fd}`)];
    return links.some((link) => isMoved(link) && isMoved(link));
  });
}
