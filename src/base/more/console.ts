// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const consoleLimits = {
  hostNameLength: [40, 'Characters that are kept of the name that a host gives itself'],
  presenceMs: [1000, 'Time until a server shows in the console, or hears that a program is to stop'],
  absenceMs: [5000, 'Silence after which a server counts as gone, and a console as closed'],
  knownClients: [50, 'Clients whose launch flags are kept for the console; the least recently started goes first'],
  activityPerPage: [50, 'Changes and refusals on one page of the console'],
  diffsPerPage: [20, 'Files of one change that the console shows before it is asked for more'],
  accessEntries: [300, "Entries of one folder that the console's tree shows before it is asked for more"],
  rememberedPaths: [500_000, 'Paths of changes that the console keeps in memory, for its filters'],
  rememberedRefusals: [10_000, 'Refusals that the console shows; older ones are in `scopefs history`'],
  browserPauseMs: [15_000, 'Least time between two pages that `--ask-in-browser` opens'],
} as const;
