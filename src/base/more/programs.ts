import { MiB } from '../limits.ts';

const table = {
  shownMasks: [400, 'Secrets that one run may have to hide in toolchains and `--exec-read` folders'],
  foldersWatchedAtOnce: [32, 'Folders that are watched for new secrets from the start of a run'],
  watchDelayMs: [100, 'Time until a foreground run has the other folders watched too'],
  screenedBytes: [8 * MiB, 'Size of a hidden file that appears during a run; past it, all output is withheld'],
  screenedLines: [200_000, 'Files, lines and words of all such files; past it, all output is withheld'],
  heldBytes: [64 * MiB, "Committed files of one root that are also kept in memory, in case a run destroys git's copy"],
  maskedBlobs: [100, 'Blobs that are in no commit and not in the index, and are each hidden from programs'],
} as const;

export const programLimits = Object.fromEntries(
  Object.entries(table).map(([name, [value]]) => [name, value]),
) as Record<keyof typeof table, number>;
