import type { Node } from '@vscode/tree-sitter-wasm';
import type { Language } from './languages.ts';

/** What a node defines: its name, and the node at which its signature ends. */
export interface Defined {
  name: string;
  body?: Node | null;
}

/** For each type of node that may be a definition, the function that says what it defines. */
export type Grammar = Record<string, (node: Node) => Defined | undefined>;

const field = (node: Node | null | undefined, name: string): Node | null => node?.childForFieldName(name) ?? null;

function named(node: Node): Defined | undefined {
  const name = field(node, 'name');
  return name ? { name: name.text, body: field(node, 'body') } : undefined;
}

function allNamed(types: string): Grammar {
  return Object.fromEntries(types.split(/\s+/).map((type) => [type, named]));
}

/** Whether no function, class or block lies around a node, but for wrappers of these types. */
function isTopLevel(node: Node, wrappers: RegExp): boolean {
  let around = node.parent;
  while (around && wrappers.test(around.type)) around = around.parent;
  return around?.parent === null;
}

/** The function or class that a value is, through a wrapper such as `memo(…)` or `as`. */
function functionIn(value: Node | null, depth = 0): Node | undefined {
  if (!value || depth > 2) return undefined;
  if (/^(arrow_function|function_expression|generator_function|class)$/.test(value.type)) return value;
  const isCast = /^(as|satisfies|parenthesized)_expression$/.test(value.type);
  return isCast ? functionIn(value.firstNamedChild, depth + 1) : undefined;
}

function holdsFunction(nameField: string, valueField: string): (node: Node) => Defined | undefined {
  return (node) => {
    const held = functionIn(field(node, valueField));
    const name = held && field(node, nameField)?.text.replace(/^['"]|['"]$|^this\.|\.prototype(?=\.)/g, '');
    return name ? { name, body: held!.children.find((each) => each!.type === '=>') ?? field(held, 'body') } : undefined;
  };
}

const javascript: Grammar = {
  ...allNamed('function_declaration generator_function_declaration class_declaration method_definition'),
  function_expression: (node) =>
    /^(variable_declarator|pair|assignment_expression)$/.test(node.parent!.type) ? undefined : named(node),
  pair: holdsFunction('key', 'value'),
  field_definition: holdsFunction('property', 'value'),
  assignment_expression: holdsFunction('left', 'right'),
  variable_declarator(node) {
    const held = holdsFunction('name', 'value')(node);
    if (held || field(node, 'name')?.type !== 'identifier') return held;
    const isImport = /^(await import|require)\(/.test(field(node, 'value')?.text ?? '');
    return !isImport && isTopLevel(node, /_declaration$|^export_statement$/) ? named(node) : undefined;
  },
  export_statement(node) {
    const held = functionIn(field(node, 'value'));
    return held && !field(held, 'name') ? { name: 'default', body: field(held, 'body') } : undefined;
  },
  // A test has no other name than its title.
  expression_statement(node) {
    const call = node.firstChild;
    if (call?.type !== 'call_expression' || !/^(describe|suite|it|test)\b/.test(field(call, 'function')!.text))
      return undefined;
    const [title, ...rest] = field(call, 'arguments')!.namedChildren;
    const test = rest.map((each) => functionIn(each)).find(Boolean);
    return test && title!.type.endsWith('string')
      ? { name: title!.text.slice(1, -1), body: title!.nextSibling }
      : undefined;
  },
};

const typescript: Grammar = {
  ...javascript,
  ...allNamed(`function_signature abstract_class_declaration method_signature abstract_method_signature
    interface_declaration type_alias_declaration enum_declaration internal_module module`),
  public_field_definition: holdsFunction('name', 'value'),
};

const python: Grammar = {
  ...allNamed('function_definition class_definition'),
  type_alias_statement: (node) => ({ name: field(node, 'left')!.text.replace(/\[.*/s, '') }),
  assignment(node) {
    const name = field(node, 'left');
    if (name?.type !== 'identifier') return undefined;
    const isFunction = field(node, 'right')?.type === 'lambda';
    return isFunction || isTopLevel(node, /^expression_statement$/) ? { name: name.text } : undefined;
  },
};

const goValue = (node: Node): Defined | undefined => (isTopLevel(node, /^(const|var)_/) ? named(node) : undefined);

const go: Grammar = {
  ...allNamed('function_declaration type_spec type_alias method_elem'),
  const_spec: goValue,
  var_spec: goValue,
  method_declaration(node) {
    const receiver = field(node, 'receiver')?.descendantsOfType('type_identifier')[0]?.text;
    const method = named(node);
    return method && receiver ? { ...method, name: `${receiver}.${method.name}` } : method;
  },
};

const rust: Grammar = {
  ...allNamed(`function_item function_signature_item struct_item enum_item union_item trait_item type_item
    associated_type mod_item macro_definition const_item static_item`),
  impl_item: (node) => ({
    name: field(node, 'type')!.text.replace(/<.*|^[&*]\S* ?(mut )?/gs, ''),
    body: field(node, 'body'),
  }),
};

const java = allNamed(`class_declaration interface_declaration enum_declaration record_declaration method_declaration
  annotation_type_declaration annotation_type_element_declaration constructor_declaration compact_constructor_declaration`);

const csharp: Grammar = {
  ...allNamed(`namespace_declaration class_declaration struct_declaration interface_declaration enum_declaration
    record_declaration delegate_declaration method_declaration constructor_declaration destructor_declaration
    local_function_statement event_declaration`),
  property_declaration: (node) => ({ ...named(node)!, body: field(node, 'accessors') ?? field(node, 'value') }),
  indexer_declaration: (node) => ({ name: 'this', body: field(node, 'accessors') ?? field(node, 'value') }),
  operator_declaration: (node) => ({ name: `operator${field(node, 'operator')?.text}`, body: field(node, 'body') }),
  conversion_operator_declaration: (node) => ({
    name: `operator ${field(node, 'type')?.text}`,
    body: field(node, 'body'),
  }),
};

/** The name at the heart of a C declarator, and whether it is that of a function, and not of a pointer to one. */
function declared(node: Node): { name: string; isFunction: boolean } | undefined {
  let isFunction = false;
  for (
    let inner = field(node, 'declarator');
    inner;
    inner =
      field(inner, 'declarator') ??
      inner.namedChildren.find((each) => /declarator$|identifier$|_name$|primitive_type/.test(each!.type)) ??
      null
  ) {
    const { type, text } = inner;
    if (type === 'operator_cast') return { name: text.replace(/\s*\(.*/s, ''), isFunction: true };
    if (!type.endsWith('declarator'))
      return { name: text.replace(/(?<!operator\W*)<.*>|\s+(?=\W)|(?<=\W)\s+/gs, ''), isFunction };
    if (!/parenthesized|attributed/.test(type)) isFunction = type === 'function_declarator';
  }
  return undefined;
}

const withBody = (node: Node): Defined | undefined => (field(node, 'body') ? named(node) : undefined);
const outsideFunctions =
  /^(preproc_|template_declaration|linkage_specification|declaration_list|namespace_definition|ERROR)/;

const cpp: Grammar = {
  ...Object.fromEntries(['struct', 'union', 'enum', 'class'].map((type) => [`${type}_specifier`, withBody])),
  ...allNamed('namespace_definition alias_declaration concept_definition'),
  preproc_function_def: (node) => ({ ...named(node)!, body: field(node, 'value') }),
  type_definition: declared,
  function_definition(node) {
    const before = node.previousSibling;
    // A macro after the parameters is taken for the function, and the function for a declaration.
    if (before?.lastChild?.isMissing && before.endPosition.row === node.startPosition.row) return undefined;
    const { name } = declared(node) ?? {};
    const initializers = node.namedChildren.find((each) => each!.type === 'field_initializer_list');
    // Misread, a statement after a macro looks like a function.
    return name && !/^(if|for|while|switch|else|do|catch)$/.test(name)
      ? { name, body: initializers ?? field(node, 'body') }
      : undefined;
  },
  field_declaration: (node) => (declared(node)?.isFunction ? declared(node) : undefined),
  declaration(node) {
    const isMember = /^field_declaration_list$|^template_declaration$/.test(node.parent!.type);
    if (!isMember && !isTopLevel(node, outsideFunctions)) return undefined;
    const found = declared(node);
    const value = field(field(node, 'declarator'), 'value');
    return found?.isFunction
      ? found
      : found && value?.type === 'initializer_list'
        ? { ...found, body: value }
        : undefined;
  },
};

const ruby: Grammar = {
  ...allNamed('method singleton_method class module alias'),
  singleton_class: (node) => ({ name: '', body: field(node, 'body') }),
};

const php = allNamed(
  'function_definition class_declaration interface_declaration trait_declaration enum_declaration method_declaration',
);

/** C is read with the grammar of C++. */
export const grammars: Record<Exclude<Language, 'markdown'>, Grammar> = {
  typescript,
  tsx: typescript,
  javascript,
  python,
  go,
  rust,
  java,
  cpp,
  'c-sharp': csharp,
  ruby,
  php,
  bash: allNamed('function_definition'),
};
