import type { ErrorCode } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { limits } from '../base/limits.ts';
import { readBuiltFile } from '../system/built-files.ts';
import { DiskCache } from '../system/disk-cache.ts';
import type { Page } from './formats/format.ts';

export interface PageText extends Omit<Page, 'text'> {
  /** UTF-8. */
  bytes: Buffer;
}

export interface DocumentText {
  pages: PageText[];
  notes: string[];
}

export interface Failure {
  code: ErrorCode;
  message: string;
  /** When to try again, since a busy machine may be the cause. */
  until?: number;
}

/** What came of parsing a file as one format. */
export type Extraction = { format: string } & (DocumentText | { failure: Failure });

type Header = { format: string } & (
  | { pages: (Omit<Page, 'text'> & { length: number })[]; notes: string[] }
  | { failure: Failure }
);

/** The form in which an extraction leaves its worker and lies on disk: a line of JSON, and then the text. */
export function pack(extraction: Extraction): Buffer {
  if ('failure' in extraction) return Buffer.from(`${JSON.stringify(extraction)}\n`);
  const pages = extraction.pages.map(({ bytes, ...page }) => ({ ...page, length: bytes.length }));
  const header = Buffer.from(`${JSON.stringify({ ...extraction, pages } satisfies Header)}\n`);
  return Buffer.concat([header, ...extraction.pages.map(({ bytes }) => bytes)]);
}

export function unpack(packed: Buffer): Extraction {
  let at = packed.indexOf(10) + 1;
  const header = JSON.parse(packed.toString('utf8', 0, at)) as Header;
  if ('failure' in header) return header;
  const pages = header.pages.map(({ length, ...page }) => ({ ...page, bytes: packed.subarray(at, (at += length)) }));
  return { ...header, pages };
}

const readersVersion = lazy(() => readBuiltFile('readers.version').toString());

/** Extractions on disk, by the stamp of their file. It works in any thread, and knows no scope. */
export class ExtractionStore {
  readonly #disk: DiskCache;

  constructor(stateFolder: string) {
    this.#disk = new DiskCache(stateFolder, 'documents', limits.documentDiskBytes);
  }

  get(key: string): Buffer | undefined {
    return this.#disk.get(`${readersVersion()} ${key}`);
  }

  set(key: string, packed: Buffer): void {
    this.#disk.set(`${readersVersion()} ${key}`, packed);
  }
}
