import { parentPort } from 'node:worker_threads';
import { applyEdits, transferListOf, type EditJob } from './apply-edits.ts';

async function answer(job: EditJob): Promise<void> {
  const outcome = await applyEdits(job);
  parentPort!.postMessage(outcome, 'bytes' in outcome ? transferListOf(outcome.bytes) : []);
}

parentPort!.on('message', (job: EditJob) => void answer(job));
