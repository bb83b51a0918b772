import { parentPort } from 'node:worker_threads';
import { parseOutline, type OutlineJob } from './parse.ts';

parentPort!.on('message', (job: OutlineJob) => void parseOutline(job).then((reply) => parentPort!.postMessage(reply)));
