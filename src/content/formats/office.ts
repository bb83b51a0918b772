// oxlint-disable no-control-regex -- signatures are bytes
import type { Format } from './format.ts';

type Pages = NonNullable<Format['pages']>;

/** This table is loaded at each launch, and a reader only when a worker needs it. */
function document(
  name: string,
  extensions: string,
  start: RegExp,
  load: () => Promise<Pages>,
  unit?: Format['unit'],
): Format {
  return {
    name,
    kind: 'document',
    extensions: extensions.split(' '),
    matches: (bytes) => start.test(bytes.toString('latin1', 0, 1024)),
    ...(unit && { unit }),
    async *pages(bytes, options) {
      yield* (await load())(bytes, options);
    },
  };
}

/** Any binary file of the name, so that the reader can say what is wrong with a damaged or encrypted one. */
const notText = /^(?!\xff\xfe|\xfe\xff)[^]*\0/;
const compoundFile = /^\xd0\xcf\x11\xe0/;
/** The line of a mailbox, or a header. */
const mail = /^(\xef\xbb\xbf)?\s*(From |[\w-]+:)[^\0]*$/;

export const office: Format[] = [
  {
    ...document('DOCX', '.docx .docm .dotx .dotm', notText, async () => (await import('./docx/read.ts')).pages),
    // Loosely, since `rewrite` itself knows which of these are automatic numbers.
    withoutDerived: (text) => text.replace(/^(#+ | *)(\p{L}{1,12} )?\S{0,24}[\p{N}.)条條章、]\S{0,3} /gmu, '$1'),
    rewrite: async (bytes, text) => (await import('./docx/rewrite.ts')).rewrite(bytes, text),
  },
  document('XLS', '.xls .xlt .xlsx', compoundFile, async () => (await import('./sheets/xls.ts')).pages, 'sheet'),
  document('XLSX', '.xlsx .xlsm .xltx .xltm', notText, async () => (await import('./sheets/xlsx.ts')).pages, 'sheet'),
  document('ODS', '.ods .ots', notText, async () => (await import('./sheets/ods.ts')).pages, 'sheet'),
  document('PPTX', '.pptx .pptm .ppsx .potx', notText, async () => (await import('./pptx.ts')).pages, 'slide'),
  document('ODP', '.odp .otp', notText, async () => (await import('./open-document/read.ts')).slidePages, 'slide'),
  document('ODT', '.odt .ott', notText, async () => (await import('./open-document/read.ts')).textPages),
  document('RTF', '.rtf .doc', /^(\xef\xbb\xbf)?\s*\{\\rtf/, async () => (await import('./rtf.ts')).pages),
  document('EPUB', '.epub', notText, async () => (await import('./epub.ts')).pages),
  document('EML', '.eml', mail, async () => (await import('./eml.ts')).pages),
];
