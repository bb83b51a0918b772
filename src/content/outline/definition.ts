/** A function, a type, a heading or the like. An outline is a list of them, in the order of the file. */
export interface Definition {
  /** As it is written, so a method outside its class has that class in it: `Books::open`. Go's is `Books.Open`. */
  name: string;
  /** What stands before its body, on one line. */
  signature: string;
  /** How many definitions it lies in. */
  depth: number;
  /** Lines, from 1. `lead` is the first of the comments and attributes that belong to it. */
  lead: number;
  first: number;
  last: number;
}

export interface Outline {
  definitions: Definition[];
  lines: number;
  /** The first line that the parser could not read. Some definitions may then be missing, or have a wrong range. */
  firstError?: number;
}

/** The parts of a qualified name, in any language's spelling. */
export function partsOf(name: string): string[] {
  return name.split(/::|->|[.\\]|(?<=\w)#/).filter(Boolean);
}

/** Sets the depth of each definition from the ranges, which `extentOf` gives. */
export function nest<Each extends Definition>(definitions: Each[], extentOf: (each: Each) => [number, number]): Each[] {
  const ends: number[] = [];
  for (const each of definitions) {
    const [start, end] = extentOf(each);
    while (ends.length > 0 && ends.at(-1)! <= start) ends.pop();
    each.depth = ends.push(end) - 1;
  }
  return definitions;
}

/** Whether the qualifiers occur, in their order, among the names around a definition. */
export function isQualifiedBy(around: readonly string[], qualifiers: readonly string[]): boolean {
  let at = 0;
  return qualifiers.every((qualifier) => (at = around.indexOf(qualifier, at) + 1) > 0);
}
