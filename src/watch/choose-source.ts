import { existsSync } from 'node:fs';
import { ChokidarSource } from './chokidar-source.ts';
import { InotifySource } from './inotify-source.ts';
import type { ChangeSource, Observer } from './source.ts';

export function chooseSource(root: string, poll: boolean, observer: Observer): ChangeSource {
  // A folder is watched through its descriptor, which takes /proc.
  const hasInotify = process.platform === 'linux' && existsSync('/proc/self/fd');
  return hasInotify && !poll && process.env.SCOPEFS_WATCHER !== 'chokidar'
    ? new InotifySource(observer)
    : new ChokidarSource(root, poll, observer);
}
