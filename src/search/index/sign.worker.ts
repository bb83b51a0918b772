import { parentPort } from 'node:worker_threads';
import { sign, type SignJob } from './sign.ts';

// The answer is copied and not transferred: once a thread has given up a buffer, V8 checks for that on each access
// to any typed array, which doubles the time of the inner loop.
parentPort!.on('message', (job: SignJob) => parentPort!.postMessage(sign(job)));
