import { parentPort } from 'node:worker_threads';
import { takeBatch } from './status-batch.ts';

parentPort!.on('message', takeBatch);
