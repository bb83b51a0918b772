import { notSupported, ScopeError } from '../../../base/errors.ts';
import { damaged, requireFewTags, requireShallow } from './refusals.ts';

/** The prefix by which the readers know a namespace, whichever one a file uses. Strict OOXML has other addresses. */
const prefixes: [address: RegExp, prefix: string][] = [
  [/\/wordprocessingml\/(2006\/)?main$/, 'w:'],
  [/\/spreadsheetml\/(2006\/)?main$/, ''],
  [/\/presentationml\/(2006\/)?main$/, 'p:'],
  [/\/drawingml\/(2006\/)?main$/, 'a:'],
  [/\/drawingml\/(2006\/)?chart$/, 'c:'],
  [/\/officeDocument\/(2006\/)?math$/, 'm:'],
  [/\/officeDocument\/(2006\/)?relationships$/, 'r:'],
  [/\/markup-compatibility\/2006$/, 'mc:'],
  [/:opendocument:xmlns:drawing:/, 'draw:'],
  [/:opendocument:xmlns:svg-compatible:/, 'svg:'],
];

function prefixOf(address: string): string {
  const openDocument = /^urn:oasis:names:tc:opendocument:xmlns:(\w+):/.exec(address);
  return prefixes.find(([known]) => known.test(address))?.[1] ?? (openDocument ? `${openDocument[1]}:` : '');
}

/** Names of elements in other namespaces have no prefix. Nor have those of attributes, but for `r:`. */
export class XmlElement {
  readonly nodes: (XmlElement | string)[] = [];
  /** Offsets in the XML, as are `start` and `contentStart`. For `<a/>`, all but `start` are the same. */
  end = 0;

  constructor(
    readonly name: string,
    readonly attributes: Readonly<Record<string, string | undefined>>,
    readonly parent: XmlElement | undefined,
    readonly start: number,
    readonly contentStart: number,
  ) {}

  children(name?: string): XmlElement[] {
    return this.nodes.filter((node): node is XmlElement => typeof node !== 'string' && (!name || node.name === name));
  }

  child(name: string): XmlElement | undefined {
    for (const node of this.nodes) if (typeof node !== 'string' && node.name === name) return node;
    return undefined;
  }

  /** The `val` of a child, which is how OOXML gives most properties. */
  value(name: string): string | undefined {
    return this.child(name)?.attributes.val;
  }

  /** With a name, the outermost descendants that have it. */
  descendants(name?: string, found: XmlElement[] = []): XmlElement[] {
    for (const node of this.nodes) {
      if (typeof node === 'string') continue;
      if (!name || node.name === name) found.push(node);
      if (node.name !== name) node.descendants(name, found);
    }
    return found;
  }

  find(name: string): XmlElement | undefined {
    return this.descendants(name)[0];
  }

  get text(): string {
    let text = '';
    for (const node of this.nodes) text += typeof node === 'string' ? node : node.text;
    return text;
  }
}

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true' || value === 'on';

/** Whether a property such as `<w:strike/>` is on, or nothing if it is not given. */
export const isOn = (property: XmlElement | undefined): boolean | undefined =>
  property && isTrue(property.attributes.val ?? '1');

/** Elements that are handed over as they end and not kept, so that a large sheet never is one tree. */
export type Consumers = Record<string, (element: XmlElement) => void>;

export async function parseXml(xml: string, partName: string, consumers: Consumers = {}): Promise<XmlElement> {
  if (Object.keys(consumers).length === 0) requireFewTags(xml);
  const { SaxesParser } = await import('saxes');
  // Its own handling of namespaces takes twice the time.
  const parser = new SaxesParser({ position: false, xmlns: false });
  const top = new XmlElement('', {}, undefined, 0, 0);
  const scopes = [new Namespaces()];
  let open = top;
  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY'))
      throw notSupported('The file defines XML entities, which can expand without end. Ask the user to save it again.');
  });
  parser.on('opentag', ({ name, attributes }) => {
    requireShallow(scopes.length);
    let scope = scopes.at(-1)!;
    for (const key in attributes) if (key.startsWith('xmlns')) scope = scope.with(key.slice(6), attributes[key]!);
    scopes.push(scope);
    const named: Record<string, string> = {};
    for (const key in attributes) named[scope.attribute(key)] ??= attributes[key]!;
    const { position } = parser;
    open = new XmlElement(scope.element(name), named, open, xml.lastIndexOf('<', position - 1), position);
  });
  parser.on('closetag', () => {
    scopes.pop();
    open.end = parser.position;
    if (Object.hasOwn(consumers, open.name)) consumers[open.name]!(open);
    else open.parent!.nodes.push(open);
    open = open.parent!;
  });
  for (const event of ['text', 'cdata'] as const) parser.on(event, (text) => open.nodes.push(text));
  try {
    parser.write(xml).close();
  } catch (error) {
    throw error instanceof ScopeError ? error : damaged(`${partName}: ${(error as Error).message}`);
  }
  return top.children()[0]!;
}

class Namespaces {
  readonly #elements = new Map<string, string>();
  readonly #attributes = new Map<string, string>();

  constructor(
    readonly outer?: Namespaces,
    readonly declared?: string,
    readonly prefix = '',
  ) {}

  with(declared: string, address: string): Namespaces {
    return new Namespaces(this, declared, prefixOf(address));
  }

  element(name: string): string {
    let known = this.#elements.get(name);
    if (known === undefined) {
      const colon = name.indexOf(':');
      known = Namespaces.#lookUp(this, name.slice(0, Math.max(0, colon))) + name.slice(colon + 1);
      this.#elements.set(name, known);
    }
    return known;
  }

  attribute(name: string): string {
    let known = this.#attributes.get(name);
    if (known === undefined) {
      known = name.includes(':') && !name.startsWith('xmlns') ? this.element(name).replace(/^(?!r:)\w+:/, '') : name;
      this.#attributes.set(name, known);
    }
    return known;
  }

  static #lookUp(scope: Namespaces | undefined, declared: string): string {
    while (scope && scope.declared !== declared) scope = scope.outer;
    return scope?.prefix ?? '';
  }
}

/** Of the forms in which `mc:AlternateContent` gives the same thing, the one that the readers understand. */
export function chosenForm(alternatives: XmlElement): XmlElement | undefined {
  const choice = alternatives.child('mc:Choice');
  const hasText = ['w:t', 'a:t', 'm:t', 'docPr'].some((name) => choice?.find(name));
  return hasText ? choice : (alternatives.child('mc:Fallback') ?? choice);
}
