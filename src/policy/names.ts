import { platform } from '../system/platform.ts';

const ascii = /^[ -~]*$/;
/** HFS+ leaves these out when it compares names. */
const ignorable = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** The form in which denials compare names: any spelling that a file system or a reader takes for the same name. */
export function foldForDenial(name: string, windows = platform.isWindows): string {
  const opened = windows ? name.replace(/(?<=[^. ])[. ]+$/, '') : name;
  if (ascii.test(opened)) return opened.toLowerCase();
  // Lowering a sigma depends on its place in the word, which differs between a glob and a name.
  return appearanceOf(opened.replace(ignorable, ''))
    .normalize('NFD')
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .normalize('NFC');
}

export function composed(name: string): string {
  return Buffer.byteLength(name) === name.length ? name : name.normalize('NFC');
}

/** Whether Windows would take this name for a device or a stream, or quietly open another name. */
export function isSpecialOnWindows(name: string): boolean {
  return /[:<>"|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i.test(name);
}

/** Whether a name has a character that people and models retype as another. */
export function mayHaveLookAlike(name: string): boolean {
  return /[^!#-&(-~]/.test(name);
}

/** Equal for names that look the same: composed or not, with any kind of space, quote or dash. */
export function appearanceOf(name: string): string {
  return name
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\p{Pd}/gu, '-');
}
