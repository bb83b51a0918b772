/** Leave to reach users' files with no client's check. Tools cannot import this file. */
export class Authority {
  readonly #reason: string;

  private constructor(reason: string) {
    this.#reason = reason;
  }

  /** Search for `Authority.ambient` to find all that acts with no client. */
  static ambient(reason: string): Authority {
    return new Authority(reason);
  }

  static require(given: Authority): void {
    if (!(#reason in given)) throw new TypeError('This needs ambient authority.');
  }
}
