import { notSupported } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import { abridge } from '../../../base/text.ts';
import type { Drawing, Page, ReaderOptions } from '../format.ts';
import { annotationsOf } from './annotations.ts';
import { Characters } from './characters.ts';
import { byAngle, layOut } from './layout.ts';
import { PdfDocument, type Pdfium } from './pdfium.ts';
import { wordsOf } from './words.ts';

/** `FPDF_PAGEOBJ_*`. */
const [imageObject, formObject] = [3, 5];
/** `FORMTYPE_XFA_FULL`. */
const xfaForm = 2;
/** `FPDF_ANNOT`, and `FPDF_REVERSE_BYTE_ORDER` for RGBA. */
const drawingFlags = 0x01 | 0x10;

export async function* pagesOf(bytes: Uint8Array, options: ReaderOptions): AsyncGenerator<Page> {
  const document = await PdfDocument.open(bytes);
  const { pdfium, handle } = document;
  const { api } = pdfium;
  if (api.FPDF_GetFormType(handle) === xfaForm)
    options.note('This is an XFA form, whose fields only Adobe Reader shows. Ask the user to print it to a PDF.');
  const attached = Array.from({ length: Math.min(20, api.FPDFDoc_GetAttachmentCount(handle)) }, (_, at) =>
    pdfium.text((...to) => api.FPDFAttachment_GetName(api.FPDFDoc_GetAttachment(handle, at), ...to)),
  );
  if (attached.length > 0) options.note(`Attached files are not read: ${abridge(attached.join(', '), 120)}.`);

  let hasPage = false;
  for (let number = 1; number <= document.pageCount; number++) {
    const page =
      options.wants?.(number) === false ? { text: '' } : document.withPage(number, (at) => read(document, at));
    hasPage ||= page !== undefined;
    yield page ?? { text: '', lacks: ['damaged content'] };
  }
  document.close();
  if (!hasPage) throw notSupported('The PDF is damaged: none of its pages can be read. Ask the user for another copy.');
}

function read(document: PdfDocument, page: number): Page {
  const { pdfium } = document;
  const { api } = pdfium;
  const textPage = api.FPDFText_LoadPage(page);
  const characters = new Characters(pdfium, textPage);
  const [main = [], ...others] = byAngle(wordsOf(characters));
  const { fields, comments, links } = annotationsOf(document, page, textPage, main[0]?.angle ?? 0);
  api.FPDFText_ClosePage(textPage);
  const body = layOut([[...main, ...fields], ...others]);
  const unseen = [...links].filter((uri) => !body.includes(uri.replace(/^(mailto:|https?:\/\/)|\/$/g, '')));
  const text = [body, ...comments, ...unseen.map((uri) => `[link: ${uri}]`)].filter(Boolean).join('\n');

  const objects = api.FPDFPage_CountObjects(page);
  const area = api.FPDF_GetPageWidthF(page) * api.FPDF_GetPageHeightF(page);
  const lacks: NonNullable<Page['lacks']> = [];
  if (body === '' && objects > 0) lacks.push('scanned or drawn text');
  else if (hasPicture(pdfium, objects, (at) => api.FPDFPage_GetObject(page, at), area / 50)) lacks.push('pictures');
  if (characters.unknown > 0) lacks.push('characters that their font does not identify');
  return lacks.length > 0 ? { text, lacks } : { text };
}

/** Logos and bullets, which are under `leastArea`, need no mention. */
function hasPicture(pdfium: Pdfium, count: number, objectAt: (at: number) => number, leastArea: number): boolean {
  const { api, out } = pdfium;
  for (let at = 0; at < count; at++) {
    const object = objectAt(at);
    const type = api.FPDFPageObj_GetType(object);
    if (type !== imageObject && type !== formObject) continue;
    api.FPDFPageObj_GetBounds(object, out, out + 4, out + 8, out + 12);
    const [left, bottom, right, top] = pdfium.floats(4);
    if ((right! - left!) * (top! - bottom!) < leastArea) continue;
    const inner = (index: number): number => api.FPDFFormObj_GetObject(object, index);
    if (type === imageObject || hasPicture(pdfium, api.FPDFFormObj_CountObjects(object), inner, 0)) return true;
  }
  return false;
}

export async function draw(bytes: Uint8Array, choose: (count: number) => number[]): Promise<Drawing[]> {
  const document = await PdfDocument.open(bytes);
  const { pdfium, form } = document;
  const { api } = pdfium;
  const drawPage = (page: number): Drawing['pixels'] => {
    const [across, down] = [api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page)];
    const scale = Math.min(
      4,
      Math.sqrt(limits.drawnPixels / (across * down)),
      limits.pictureSide / Math.max(across, down),
    );
    const [width, height] = [Math.max(1, Math.floor(across * scale)), Math.max(1, Math.floor(down * scale))];
    const bitmap = api.FPDFBitmap_Create(width, height, 1);
    api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
    api.FORM_OnAfterLoadPage(page, form);
    api.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, drawingFlags);
    api.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, drawingFlags);
    const data = new Uint8Array(pdfium.bytesAt(api.FPDFBitmap_GetBuffer(bitmap), width * height * 4));
    api.FPDFBitmap_Destroy(bitmap);
    return { data, width, height };
  };
  const drawings = choose(document.pageCount).map((number) => ({
    number,
    pixels: document.withPage(number, drawPage),
  }));
  document.close();
  return drawings;
}
