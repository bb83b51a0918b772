import { viaDaemon } from './daemon.ts';
import { platform } from './needs.ts';

/** How many random inputs to try. A test that runs again, through the daemon or as another system, takes a fifth. */
export const runsOf = (count: number) => (viaDaemon || platform !== process.platform ? count / 5 : count);
