export async function buildPage() {
  return [];
}
