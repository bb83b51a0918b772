import { abridge } from '../../../base/text.ts';
import { turned } from './characters.ts';
import type { PdfDocument } from './pdfium.ts';
import { Word } from './words.ts';

/** `FPDF_ANNOT_*`. */
const [link, popup, widget] = [2, 16, 20];
const labels: Record<number, string> = {
  3: 'text box',
  9: 'highlight',
  10: 'underline',
  11: 'underline',
  12: 'struck out',
  13: 'stamp',
  14: 'insertion',
  15: 'drawing',
  17: 'attached file',
  28: 'marked for redaction',
};
const marksText = new Set([9, 10, 11, 12, 28]);
const hiddenFlag = 2;

/** `FPDF_FORMFIELD_*`. */
const [pushButton, checkBox, radioButton, comboBox, listBox, signature] = [1, 2, 3, 4, 5, 7];

export interface Annotations {
  /** The values of form fields, each where it stands. */
  fields: Word[];
  /** A line for each comment or mark. */
  comments: string[];
  links: Set<string>;
}

export function annotationsOf(document: PdfDocument, page: number, textPage: number, angle: number): Annotations {
  const { pdfium } = document;
  const { api, out } = pdfium;
  const found: Annotations = { fields: [], comments: [], links: new Set() };
  let hasLoadedFields = false;
  for (let index = 0, count = api.FPDFPage_GetAnnotCount(page); index < count; index++) {
    const annotation = api.FPDFPage_GetAnnot(page, index);
    const type = api.FPDFAnnot_GetFlags(annotation) & hiddenFlag ? popup : api.FPDFAnnot_GetSubtype(annotation);
    if (type === link) {
      const action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation));
      const uri = action && pdfium.text((...to) => api.FPDFAction_GetURIPath(document.handle, action, ...to), 'utf8');
      if (uri) found.links.add(uri);
    } else if (type === widget) {
      // This also finds the fields that the document's form does not list.
      if (!hasLoadedFields) api.FORM_OnAfterLoadPage(page, document.form);
      hasLoadedFields = true;
      const text = fieldText(document, annotation);
      if (text && api.FPDFAnnot_GetRect(annotation, out)) found.fields.push(placed(text, pdfium.floats(4), angle));
    } else if (type !== popup) {
      const [author, contents] = [stringOf(document, annotation, 'T'), stringOf(document, annotation, 'Contents')];
      const marked = marksText.has(type) ? markedText(document, annotation, textPage) : '';
      const heading = [labels[type] ?? 'comment', marked && `"${marked}"`, author && `by ${author}`].filter(Boolean);
      if (contents || labels[type]) found.comments.push(`[${heading.join(' ')}${contents && `: ${contents}`}]`);
    }
    api.FPDFPage_CloseAnnot(annotation);
  }
  return found;
}

function stringOf({ pdfium }: PdfDocument, annotation: number, key: string): string {
  return pdfium.text((...to) => pdfium.api.FPDFAnnot_GetStringValue(annotation, pdfium.key(key), ...to));
}

function fieldText(document: PdfDocument, annotation: number): string | undefined {
  const { pdfium, form } = document;
  const { api } = pdfium;
  const type = api.FPDFAnnot_GetFormFieldType(form, annotation);
  if (type === pushButton) return undefined;
  if (type === checkBox || type === radioButton) return api.FPDFAnnot_IsChecked(form, annotation) ? '[x]' : '[ ]';
  if (type === signature) return api.FPDFAnnot_HasKey(annotation, pdfium.key('V')) ? '[signature, not checked]' : '';

  const options = type === comboBox || type === listBox ? api.FPDFAnnot_GetOptionCount(form, annotation) : 0;
  const chosen = Array.from({ length: Math.max(0, options) }, (_, at) => at)
    .filter((at) => api.FPDFAnnot_IsOptionSelected(form, annotation, at))
    .map((at) => pdfium.text((...to) => api.FPDFAnnot_GetOptionLabel(form, annotation, at, ...to)));
  const value =
    chosen.join(', ') ||
    pdfium.text((...to) => api.FPDFAnnot_GetFormFieldValue(form, annotation, ...to)) ||
    stringOf(document, annotation, 'V');
  const name = pdfium.text((...to) => api.FPDFAnnot_GetFormFieldName(form, annotation, ...to));
  // A name such as form1[0].f1_01[0] tells less than the label that the value stands beside.
  return value && (/^[^[]+$/.test(name) ? `[${abridge(name, 40)}: ${value}]` : `[${value}]`);
}

/** A field as a word on the first line of its box. */
function placed(text: string, [x1, y1, x2, y2]: number[], angle: number): Word {
  const [[a, top], [b, bottom]] = [turned(x1!, y1!, angle), turned(x2!, y2!, angle)];
  const [height, size] = [Math.abs(bottom - top), 10];
  const baseline = Math.min(top, bottom) + (height > 3 * size ? size : height / 2 + size / 3);
  const word = new Word(text, angle, Math.min(a, b), Math.max(a, b), baseline, size);
  word.isField = true;
  return word;
}

function markedText({ pdfium }: PdfDocument, annotation: number, textPage: number): string {
  const { api, out } = pdfium;
  const lines: string[] = [];
  for (let at = 0; at < 50 && api.FPDFAnnot_GetAttachmentPoints(annotation, at, out); at++) {
    const corners = pdfium.floats(8);
    const [xs, ys] = [corners.filter((_, index) => index % 2 === 0), corners.filter((_, index) => index % 2 === 1)];
    // A mark often reaches into the lines above and below.
    const inset = (Math.max(...ys) - Math.min(...ys)) / 4;
    const box = [Math.min(...xs) + 1, Math.max(...ys) - inset, Math.max(...xs) - 1, Math.min(...ys) + inset];
    lines.push(pdfium.text((to, bytes) => 2 * api.FPDFText_GetBoundedText(textPage, ...box, to, bytes / 2)));
  }
  return abridge(lines.join(' ').trim(), 300);
}
