const borrowed =
  /(?:^|\/)(?:vendor|vendored|third[_-]?party|node_modules|dist|generated)\/|\.min\.\w+$|\.map$|[.-]lock(?:\.\w+)?$/i;
const tests =
  /(?:^|\/)(?:tests?|testing|testdata|__tests__|specs?|fixtures)\/|(?:^|\/)test_[^/]*$|[._-](?:test|spec)\.\w+$/i;

/** What a file's score is multiplied by: a project's own source stands above its tests, and those above borrowed code. */
export function standingOf(file: string, wantsTests = false): number {
  return borrowed.test(file) ? 0.7 : !wantsTests && tests.test(file) ? 0.8 : 1;
}
