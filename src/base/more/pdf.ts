// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const pdfLimits = {
  pdfMemoryBytes: [640 * 2 ** 20, "The PDF library's part of the memory to parse one document"],
  documentWorkers: [16, 'Documents that are parsed at once, if there are as many cores; slow ones are not counted'],
  slowDocumentMs: [3000, 'Parsing of one document after which a search of its folder goes on without it'],
  documentTimeoutKeptMs: [24 * 3_600_000, 'Time until a document that took too long is tried again'],
  documentDiskBytes: [512 * 2 ** 20, 'Text of documents kept on disk; the least recently used goes first'],
  pictureBytes: [680_000, 'Pictures in one reply, before base64; they are scaled to fit'],
  picturesInReply: [4, 'Large pictures or drawn pages that share one reply; the cursor gives the rest'],
  pictureSide: [8000, 'Pixels in the width or height of a picture that is sent'],
  decodedPixels: [52_000_000, 'Pixels of a picture that can be shown'],
  scaledPixels: [3_000_000, 'Pixels of a picture that had to be scaled or turned'],
  drawnPixels: [2_000_000, 'Pixels of a page drawn by `as_image`'],
  nestedArchives: [3, 'Archives, one inside another, in a path'],
} as const;
