import type { DocumentSource } from '../../content/documents.ts';
import type { Outcome } from '../tool.ts';
import type { ExcerptRequest, TextPosition } from './excerpt.ts';

/** Which part of a document to read, and in what form. */
export interface DocumentRequest {
  pages: string | undefined;
  sheet: string | undefined;
  formulas: boolean | undefined;
  asImage: boolean | undefined;
}

export interface ReadRequest extends ExcerptRequest, DocumentRequest {
  /** The version that an earlier page came from. */
  version: string | undefined;
  encoding: string | undefined;
  mediaBudget: number;
  pictureBudget: number;
  signal: AbortSignal;
}

export type Media = NonNullable<Outcome['media']>[number];
export type OpenFile = DocumentSource & { close(): void };

export interface Reading {
  content: string;
  encoding: string;
  /** The lines that `content` touches, where their numbers are known. */
  lines?: { first: number; last: number };
  completedLines?: number;
  totalLines?: number;
  next?: TextPosition;
  note?: string;
  media?: Media[];
}
