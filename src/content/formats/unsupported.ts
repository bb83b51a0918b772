// oxlint-disable no-control-regex -- signatures are bytes
import type { Format } from './format.ts';

const saveAs = (format: string): string => `Ask the user to export it as ${format}.`;
const unpack = 'Ask the user to unpack it.';
const [compoundFile, zipArchive] = [/^\xd0\xcf\x11\xe0/, /^PK\x03\x04/];

const rows: [name: string, start: RegExp, advice?: string, extensions?: string][] = [
  ['Word 97-2003', compoundFile, saveAs('DOCX'), '.doc .dot'],
  ['PowerPoint 97-2003', compoundFile, saveAs('PPTX'), '.ppt .pps .pot'],
  ['Outlook message', compoundFile, saveAs('EML'), '.msg'],
  ['Microsoft compound file', compoundFile],
  ['Keynote', zipArchive, saveAs('PPTX or PDF'), '.key'],
  ['Pages', zipArchive, saveAs('DOCX or PDF'), '.pages'],
  ['Numbers', zipArchive, saveAs('XLSX'), '.numbers'],
  ['Excel binary workbook', zipArchive, saveAs('XLSX'), '.xlsb'],
  ['DOCX under an old name', zipArchive, 'Copy it to a name that ends in .docx.', '.doc'],
  ['XLSX under an old name', zipArchive, 'Copy it to a name that ends in .xlsx.', '.xls'],
  ['Excel 4 or earlier', /^\t[\0\x02\x04][\x04\x06]\0/, saveAs('XLSX'), '.xls'],
  ['Outlook mailbox', /^!BDN/, 'Ask the user to save the messages as EML.'],
  ['HEIC picture', /^.{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)/s, saveAs('JPEG')],
  ['AVIF picture', /^.{4}ftypavi[fs]/s, saveAs('JPEG')],
  ['TIFF picture', /^(II\*\0|MM\0\*)/, saveAs('PNG or PDF')],
  ['BMP picture', /^BM.{4}\0{4}/s, saveAs('PNG')],
  ['Photoshop picture', /^8BPS/, saveAs('PNG')],
  ['video', /^(.{4}(ftyp|moov)|\x1aE\xdf\xa3|RIFF.{4}AVI )/s, undefined, '.mp4 .m4v .mov .mkv .webm .avi'],
  ['7z archive', /^7z\xbc\xaf/, unpack],
  ['RAR archive', /^Rar!\x1a\x07/, unpack],
  ['tar archive', /^.{257}ustar/s, unpack],
  ['gzip', /^\x1f\x8b\x08/, unpack],
  ['bzip2', /^BZh\d1AY&SY/, unpack],
  ['xz', /^\xfd7zXZ\0/, unpack],
  ['Zstandard', /^\(\xb5\/\xfd/, unpack],
  ['SQLite database', /^SQLite format 3\0/, saveAs('CSV or SQL')],
  ['Access database', /^.{4}Standard (Jet|ACE) DB/s, saveAs('CSV')],
  ['Parquet table', /^PAR1/, saveAs('CSV')],
  ['ELF program or library', /^\x7fELF/],
  ['Windows program or library', /^MZ.*PE\0\0/s],
  ['Java class', /^\xca\xfe\xba\xbe/, undefined, '.class'],
  ['macOS program or library', /^([\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe)/],
  ['WebAssembly', /^\0asm/],
  ['font', /^(wOF[F2]|OTTO|ttcf|\0\x01\0\0)/, undefined, '.woff .woff2 .otf .ttf .ttc'],
];

/** Files that have no reader, so that a reply can say what they are. */
export const unsupported = rows.map(([name, start, advice, extensions]): Format => ({
  name,
  kind: 'binary',
  matches: (bytes) => start.test(bytes.toString('latin1', 0, 512)),
  ...(advice && { advice }),
  ...(extensions && { extensions: extensions.split(' ') }),
}));
