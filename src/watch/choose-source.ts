import { hasProc } from '../files/real-path.ts';
import { ChokidarSource } from './chokidar-source.ts';
import { InotifySource } from './inotify-source.ts';
import type { ChangeSource, Observer } from './source.ts';

export function chooseSource(root: string, poll: boolean, observer: Observer): ChangeSource {
  // A folder is watched through its descriptor, which takes /proc.
  return hasProc() && !poll && process.env.SCOPEFS_WATCHER !== 'chokidar'
    ? new InotifySource(observer)
    : new ChokidarSource(root, poll, observer);
}
