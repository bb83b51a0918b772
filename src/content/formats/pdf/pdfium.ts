import type { Methods } from '@embedpdf/pdfium';
import { notSupported, ScopeError } from '../../../base/errors.ts';
import { lazy } from '../../../base/lazy.ts';
import { limits } from '../../../base/limits.ts';
import { formatBytes } from '../../../base/text.ts';
import { readBuiltFile } from '../../../system/built-files.ts';

/** PDFium's C functions. The package's wrappers check each argument, which is too slow for a call for each character. */
type Functions = Record<keyof Methods | 'malloc' | 'free', (...args: number[]) => number>;

/** PDFium, built with no JavaScript engine. It sees no disk and no network. */
export class Pdfium {
  readonly api: Functions;
  /** Room for what a function returns through pointers. */
  readonly out: number;
  readonly #memory: WebAssembly.Memory;
  #view: DataView;

  constructor({ exports }: WebAssembly.Instance) {
    this.api = exports as unknown as Functions;
    this.#memory = exports.memory as WebAssembly.Memory;
    this.#view = new DataView(this.#memory.buffer);
    this.api.PDFiumExt_Init();
    this.out = this.api.malloc(64);
  }

  /** Growing the memory detaches its buffer, so this lasts only until a call that may allocate. */
  get view(): DataView {
    const { buffer } = this.#memory;
    return this.#view.buffer === buffer ? this.#view : (this.#view = new DataView(buffer));
  }

  bytesAt(pointer: number, length: number): Buffer {
    return Buffer.from(this.#memory.buffer, pointer, length);
  }

  /** The first floats of `out`. */
  floats(count: number): number[] {
    const { view, out } = this;
    return Array.from({ length: count }, (_, at) => view.getFloat32(out + 4 * at, true));
  }

  /** A C string in `out`, for the name of a key. */
  key(name: string): number {
    this.bytesAt(this.out, 64).write(`${name}\0`, 'latin1');
    return this.out;
  }

  /** Calls a function that fills a buffer with a string and returns its length in bytes. */
  text(fill: (buffer: number, length: number) => number, encoding: 'utf16le' | 'utf8' = 'utf16le'): string {
    const length = fill(0, 0);
    if (length <= 2) return '';
    const buffer = this.api.malloc(length);
    fill(buffer, length);
    const text = this.bytesAt(buffer, length).toString(encoding);
    this.api.free(buffer);
    return text.replace(/[\p{Cc}\s]+/gu, ' ').trim();
  }
}

const loadPdfium = lazy(async (): Promise<Pdfium> => {
  const { init } = await import('@embedpdf/pdfium');
  const module = new WebAssembly.Module(readBuiltFile('lib/pdfium.wasm'));
  let instance!: WebAssembly.Instance;
  await init({
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
      const resize = imports.env!.emscripten_resize_heap as (bytes: number) => boolean;
      // Told that there is no more memory, PDFium may go on without part of a page.
      imports.env!.emscripten_resize_heap = (bytes: number): boolean => {
        if (bytes >>> 0 <= limits.pdfMemoryBytes) return resize(bytes);
        throw new ScopeError(
          'limit_exceeded',
          `The PDF expands to over ${formatBytes(limits.pdfMemoryBytes)} of memory. Ask the user for a smaller copy.`,
        );
      };
      receive((instance = new WebAssembly.Instance(module, imports)));
      return instance.exports;
    },
  });
  return new Pdfium(instance);
});

/** By `FPDF_GetLastError`. */
const loadFailures: Record<number, string> = {
  4: 'The PDF is encrypted with a password. Ask the user for a copy without one.',
  5: 'The PDF is encrypted by a scheme that only its own reader knows. Ask the user for a copy without it.',
};

/** An open PDF. After an exception from inside PDFium nothing may be called, so it is not closed in a `finally`. */
export class PdfDocument {
  readonly pageCount: number;
  #form: { info: number; handle: number } | undefined;

  private constructor(
    readonly pdfium: Pdfium,
    readonly handle: number,
    private readonly data: number,
  ) {
    this.pageCount = pdfium.api.FPDF_GetPageCount(handle);
  }

  static async open(bytes: Uint8Array): Promise<PdfDocument> {
    const pdfium = await loadPdfium();
    const { api } = pdfium;
    const data = api.malloc(bytes.length);
    pdfium.bytesAt(data, bytes.length).set(bytes);
    const handle = api.FPDF_LoadMemDocument(data, bytes.length, 0);
    const cause = handle ? undefined : loadFailures[api.FPDF_GetLastError()];
    const document = new PdfDocument(pdfium, handle, data);
    if (document.pageCount > 0) return document;
    document.close();
    throw notSupported(cause ?? 'The PDF is damaged: its pages cannot be found. Ask the user for another copy.');
  }

  /** The handle of its form fields. */
  get form(): number {
    const { api } = this.pdfium;
    if (this.#form) return this.#form.handle;
    const info = api.PDFiumExt_OpenFormFillInfo();
    return (this.#form = { info, handle: api.PDFiumExt_InitFormFillEnvironment(this.handle, info) }).handle;
  }

  /** Nothing, if the page is damaged. */
  withPage<Result>(number: number, action: (page: number) => Result): Result | undefined {
    const { api } = this.pdfium;
    const page = api.FPDF_LoadPage(this.handle, number - 1);
    if (!page) return undefined;
    const result = action(page);
    if (this.#form) api.FORM_OnBeforeClosePage(page, this.#form.handle);
    api.FPDF_ClosePage(page);
    return result;
  }

  close(): void {
    const { api } = this.pdfium;
    if (this.#form) {
      api.PDFiumExt_ExitFormFillEnvironment(this.#form.handle);
      api.PDFiumExt_CloseFormFillInfo(this.#form.info);
    }
    api.FPDF_CloseDocument(this.handle);
    api.free(this.data);
  }
}
