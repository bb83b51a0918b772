import { derived, linkTarget, oneLine, type Span } from '../shared/prose.ts';
import type { SymbolDecoder } from '../shared/symbols.ts';
import { isOn, type XmlElement } from '../shared/xml.ts';

/** Text that Word makes from an instruction. It saves the last result, for most kinds. */
export class Field {
  instruction = '';
  /** Nothing while the instruction is still being read. */
  result: string | undefined;

  constructor(readonly formData?: XmlElement) {}

  get kind(): string {
    return /\S+/.exec(this.instruction)?.[0].toUpperCase() ?? '';
  }

  /** Whether the user types its result, so that Word will not overwrite an edit. */
  get isTyped(): boolean {
    return this.kind === 'HYPERLINK' || this.kind === 'FORMTEXT';
  }

  /** Its saved result is that of some one page, and would be wrong for the others. */
  get isPageNumber(): boolean {
    return this.kind === 'PAGE';
  }

  /** What follows the result, or stands for a result that is never saved. */
  ending(decode: SymbolDecoder): Span[] {
    const [, ...words] = Array.from(this.instruction.matchAll(/"([^"]*)"|\S+/g), ([word, quoted]) => quoted ?? word);
    const option = (name: string): string | undefined => words[words.indexOf(name) + 1 || -1];
    const shown = (text = ''): Span[] => [derived(text, 'a field')];
    const box = this.formData?.child('w:checkBox');
    const list = this.formData?.child('w:ddList');
    if (box) return shown(isOn(box.child('w:checked') ?? box.child('w:default')) ? '☒' : '☐');
    if (this.isPageNumber) return shown('[page number]');
    if (this.kind === 'HYPERLINK') {
      const address = words.find((word, at) => !word.startsWith('\\') && !/^\\[lot]$/.test(words[at - 1] ?? ''));
      return linkTarget(withAnchor(address, option('\\l')), this.result ?? '');
    }
    if (this.result) return [];
    if (list) {
      const chosen = Number(list.value('w:result') ?? list.value('w:default') ?? 0);
      return shown(list.children('w:listEntry')[chosen]?.attributes.val);
    }
    if (this.kind === 'SYMBOL') return shown(decode(String.fromCharCode(Number(words[0])), option('\\f')));
    if (this.kind === 'MACROBUTTON' || this.kind === 'GOTOBUTTON') return shown(words.slice(1).join(' '));
    // These show nothing in Word either.
    if (/^(XE|TC|TA|RD|SET|ASK|ADDIN|PRIVATE|ADVANCE|FORMTEXT|)$/.test(this.kind)) return [];
    return shown(`[field: ${oneLine(this.instruction)}]`);
  }
}

/** Word's own bookmarks, such as those of a table of contents, start with `_` and tell a reader nothing. */
export function withAnchor(address: string | undefined, anchor: string | undefined): string | undefined {
  return !anchor || (!address && anchor.startsWith('_')) ? address : `${address ?? ''}#${anchor}`;
}
