// What a program that imports scopefs sees. The build ships this file, so it imports nothing.

/** The launch flags, in camelCase. */
export interface OpenOptions {
  /** With none, and no permissions file, the working directory. */
  roots?: string[];
  permissions?: string;
  client?: string;
  readOnly?: boolean;
  read?: string[];
  deny?: string[];
  unprotect?: string[];
  exec?: string[];
  execRead?: string[];
  env?: string[];
  allow?: ('git-hooks' | 'git-network' | 'git-force' | 'network' | 'unconfined')[];
  /** Without it, `call` is not cut, and `respond` is cut as a host's reply would be. */
  maxReplyBytes?: number;
  poll?: boolean;
  /** For the undo journal and the audit log. By default, the one that the command uses. */
  stateFolder?: string;
  /** Asks the user. After a no, the call fails with `confirmation_required`. Without it, that error has an `approval_id`. */
  confirm?(question: string): boolean | Promise<boolean>;
  /** By default, `process.emitWarning`. */
  warn?(message: string): void;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?(message: string): void;
}

/** The part of JSON Schema that every host accepts. The zod schemas validate the rest. */
export interface PublishedSchema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: PublishedSchema;
  properties?: Record<string, PublishedSchema>;
  required?: string[];
}

/** A tool, as `tools/list` gives it. */
export interface ListedTool {
  name: string;
  description: string;
  inputSchema: PublishedSchema;
  outputSchema?: PublishedSchema;
  annotations: Partial<Record<'readOnlyHint' | 'destructiveHint' | 'openWorldHint', boolean>>;
}

export interface Media {
  type: 'image' | 'audio';
  mimeType: string;
  data: string;
}

export interface Files<Tools extends Record<keyof Tools, { arguments: object; result: object }>> {
  /** For a program. It throws a `ScopeError`. */
  call<Name extends keyof Tools & string>(
    name: Name,
    args: Tools[Name]['arguments'],
    options?: CallOptions,
  ): Promise<Tools[Name]['result'] & { media?: Media[] }>;
  /** For a model: takes any call that it makes, and gives what to tell it, errors too. */
  respond(
    name: string,
    args: unknown,
    options?: CallOptions,
  ): Promise<{ text: string; isError: boolean; media: Media[] }>;
  /** Those that this client can use. */
  tools(): ListedTool[];
  /** Lets the calls under way finish, and frees all that was held. */
  close(): Promise<void>;
}
