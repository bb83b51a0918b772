// Stands in for the SDK's runtime shims, which load Ajv at start. The SDK uses its validator only for
// `elicitInput` and for tools registered by JSON Schema, and scopefs uses neither.
export const { process } = globalThis;

export class DefaultJsonSchemaValidator {
  getValidator() {
    throw new Error('No JSON Schema validator is bundled.');
  }
}
