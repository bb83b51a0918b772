import { parentPort } from 'node:worker_threads';
import { sign, type SignJob } from './sign.ts';
import { buffersOf } from './signatures.ts';

parentPort!.on('message', (job: SignJob) => {
  const signatures = sign(job);
  parentPort!.postMessage(signatures, buffersOf(signatures));
});
