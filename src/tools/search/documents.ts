import { ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import { abridge } from '../../base/text.ts';
import { gapOfFailure, gapsOfPages } from '../../catalog/index/document-gaps.ts';
import { isPlaceholder, Unsearchable, type Piece } from '../../content/chunks.ts';
import type { DocumentText } from '../../content/documents-text.ts';
import { createDocuments, type Documents } from '../../content/documents.ts';
import type { Format } from '../../content/formats/format.ts';
import { formatOf, mayBeDocument } from '../../content/formats/index.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { FileHandle } from '../../system/file-handle.ts';
import { shownBytes } from '../members.ts';
import type { Area, Searcher } from './area.ts';
import { OutOfTime } from './deadline.ts';
import type { Excerpt } from './excerpt.ts';

/** The part of a search's time that it never spends waiting for parsers, so that other files are still searched. */
const reserveMs = limits.searchMs / 4;
/** The areas whose documents are being extracted ahead of their search. An area lasts for one call. */
const runningAhead = new WeakSet<Area>();

/**
 * The pages of a document, or those in which some `pieces` of it lie, or none if it has to be skipped. Nothing for a
 * file that is a document in name only.
 */
export async function pagesOf(
  searcher: Searcher,
  { area, file: name }: { area: Area; file: string },
  target: Readable,
  file: FileHandle,
  pieces: readonly Piece[] | undefined,
): Promise<Excerpt[] | undefined> {
  const { guard, omissions, signal } = searcher;
  const format = documentFormat(target, file);
  if (!format) return undefined;
  const noteExtracted = (): unknown => area.isIndexed && area.index.noteExtracted(name);
  let text: DocumentText | void;
  try {
    text =
      searcher.runtime.service(createDocuments).kept(file, format) ??
      (await extracted(searcher, area, name, file, format));
  } catch (error) {
    if (!(error instanceof ScopeError) || error.code === 'server_error' || signal.aborted) throw error;
    omissions.add(gapOfFailure(error), target.path);
    noteExtracted();
    return [];
  }
  if (!text) {
    omissions.add('slow', target.path);
    return [];
  }

  if (!pieces) noteExtracted();
  for (const gap of gapsOfPages(format, text.pages)) omissions.add(gap, target.path);
  searcher.hasReadDocument ||= !format.unpack;
  let [end, next] = [0, 0];
  return text.pages.flatMap((page, at) => {
    const start = end;
    end += page.bytes.length + 1;
    if (pieces && !format.unpack) {
      while (next < pieces.length && pieces[next]!.end <= start) next++;
      if (next === pieces.length || pieces[next]!.start >= end) return [];
    }
    const excerpt: Excerpt = { bytes: shownBytes(guard.policy, target, page), firstLine: 1 };
    if (format.unit) excerpt.page = at + 1;
    if (format.unit && format.unit !== 'page')
      excerpt.label = `${format.unit} ${page.name === undefined ? at + 1 : JSON.stringify(abridge(page.name, 60))}`;
    return excerpt;
  });
}

function documentFormat(target: Readable, file: FileHandle): Format | undefined {
  const format = formatOf(target, file.read(0, limits.sniffedBytes));
  if (format.kind !== 'document') return undefined;
  if (file.size > limits.searchedLineBytes) throw new Unsearchable('large');
  return format;
}

/** Nothing, if it takes too long to wait for. */
async function extracted(
  searcher: Searcher,
  area: Area,
  name: string,
  file: FileHandle,
  format: Format,
): Promise<DocumentText | void> {
  const { runtime, deadline } = searcher;
  if (deadline.remainingMs <= reserveMs) return undefined;
  const documents = runtime.service(createDocuments);
  const pending = documents.extract(file, format);
  if (area.isNamedFile) pending.hurry();
  else if (!area.isFile && !runningAhead.has(area)) extractAhead(searcher, documents, area, name);
  return deadline
    .waitFor(area.isNamedFile ? pending.result : Promise.race([pending.result, pending.slow]), reserveMs)
    .catch((error: unknown) => (error instanceof OutOfTime ? undefined : Promise.reject(error)));
}

/**
 * A search reads its files in order. From the first document that is not kept, those after it are extracted on all
 * cores, for as long as the search may last. Only a few are in memory at once.
 */
function extractAhead({ guard, deadline, signal }: Searcher, documents: Documents, area: Area, after: string): void {
  runningAhead.add(area);
  const names = documentsIn(area, after);
  const pace = pacer();
  const start = (target: Readable, file: FileHandle): Promise<unknown> | undefined => {
    const format = isPlaceholder(file.stats) ? undefined : documentFormat(target, file);
    if (!format || documents.kept(file, format)) return undefined;
    const { result, slow } = documents.extract(file, format);
    return Promise.race([result, slow]);
  };
  const work = async (): Promise<void> => {
    for (let next; !signal.aborted && deadline.remainingMs > 0 && !(next = names.next()).done;) {
      try {
        const target = area.filter.admit(next.value);
        await (target && guard.open(target).use((file) => start(target, file)));
      } catch (error) {
        // The search meets any other failure again when it gets to that file, and reports it.
        if (error instanceof ScopeError && error.code === 'server_error') return;
      }
      await pace();
    }
  };
  // With one more than there are workers, none waits for its next file.
  for (let count = 0; count <= documents.width; count++) void work();
}

function* documentsIn(area: Area, after: string): Generator<string> {
  for (const { files } of area.shards)
    for (const file of files.slice(...area.rangeOf(files, after)))
      if (file !== after && mayBeDocument(file) && area.matchesGlob(file)) yield file;
}
