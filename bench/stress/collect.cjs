// Preloaded into the daemon: collects garbage on request, so that the heap then shows only what is kept.
process.on('message', () => {
  globalThis.gc();
  process.send('collected');
});
