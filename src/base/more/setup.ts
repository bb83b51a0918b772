// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const setupLimits = {
  hostBackups: [10, "Backups that `setup` keeps of one host's file"],
  daemonProofMs: [10_000, 'Time for each end of a named pipe to prove that it can read the state folder'],
  doctorProbeMs: [10_000, 'Time that `doctor` gives a program to answer'],
  doctorFewWatches: [16_384, 'Folders that can be watched, below which `doctor` warns'],
} as const;
