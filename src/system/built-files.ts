import { readFileSync } from 'node:fs';
import { builtFile } from './installation.ts';

export function readBuiltFile(name: string): Buffer<ArrayBuffer> {
  return readFileSync(builtFile(name));
}
