import { invalidRequest } from './errors.ts';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

/** Each is a value, and what it bounds. A name ending in `Bytes` or `Ms` gives the unit. The manual's table is made from this. */
export const limitTable = {
  'All calls': {
    messageBytes: [64 * MiB, 'One JSON-RPC message'],
    requestsAtOnce: [32, 'Requests being served on one connection; more wait their turn'],
    waitsAtOnce: [1000, 'Open questions and waits of one connection that do not count among those'],
    replyBytes: [32_000, 'Text of one tool reply, unless `--max-reply-bytes` says otherwise'],
    smallestReplyBytes: [2000, 'Lowest value of `--max-reply-bytes`'],
    cursors: [1000, 'Cursors kept for one client; the oldest expires first'],
    cursorBytes: [64 * MiB, "Output kept behind one client's cursors"],
    confirmationMs: [10 * MINUTE, 'Time to answer a confirmation, and to use an approval'],
    openApprovals: [64, 'Questions of one client that wait for `scopefs approve`; the oldest goes first'],
    pathLength: [4096, 'Characters in a path'],
    globLength: [1024, 'Characters in a glob'],
    globStars: [4, '`*` in one name of a glob, and `**` in the whole of it'],
    globGroups: [6, '`{…}` groups in a glob'],
  },
  Files: {
    sniffedBytes: [8 * KiB, 'Start of a file that tells text from binary'],
    pathsInRead: [200, '`paths` of one `read` or `search`'],
    hashedBytes: [
      MiB,
      "A file whose `version` is a hash of its content; a larger one's is made from its inode, size and times",
    ],
    uncutReadBytes: [256 * MiB, 'One page of `scopefs call read`'],
    outlinedBytes: [8 * MiB, "A file that has an outline, and all the files of a folder's outline together"],
    outlineMs: [20 * SECOND, 'Time to parse one file for its outline'],
    countedBytes: [16 * MiB, 'A file whose lines a cut `read` counts'],
    editedBytes: [128 * MiB, 'A file that `edit` changes, before and after'],
    editsInCall: [5000, 'Edits or hunks in one `edit`'],
    replacements: [1_000_000, 'Matches of one `replace_all`'],
    regexEditMs: [20 * SECOND, 'Time that the regexes of one `edit` may take'],
    globEditFiles: [20_000, 'Files that the globs of one `edit` change'],
    editedTotalBytes: [GiB, 'New content of all the files of one `edit`'],
    diffLines: [2000, 'Changed lines of one file that a diff shows'],
    batchItems: [10_000, '`pairs` of one `move` or `copy`, and `paths` of one `delete`'],
    treeEntries: [500_000, 'Entries of a tree that is moved, copied or deleted'],
    lockWaitMs: [60 * SECOND, 'Wait for another change to the same paths'],
    journalChangeBytes: [256 * MiB, 'Old content of one change; more needs a confirmation, and cannot be undone'],
    keptObjectBytes: [128 * MiB, 'History that one git command drops and the journal keeps; more needs a confirmation'],
    copiedEntries: [
      1000,
      'Entries of a deleted folder that the journal copies; a larger one is moved there, if it can be',
    ],
    changesPerPage: [20, 'Changes in one reply of `undo`, unless `limit` says otherwise'],
    journalBytes: [2 * GiB, 'The undo journal; the oldest changes go first'],
    journalChanges: [10_000, 'Changes in the undo journal'],
    journalAgeMs: [30 * DAY, 'Age of a change that can be undone'],
  },
  'Documents and pictures': {
    mediaBytes: [3.5 * MiB, 'Audio in one reply'],
    documentBytes: [100 * MiB, 'A document, picture or archive'],
    documentTextBytes: [32 * MiB, 'Text taken from one document'],
    documentMs: [30 * SECOND, 'Time to parse one document'],
    documentMemoryBytes: [GiB, 'Memory of all parsers together; past it each is tried alone'],
    documentCacheBytes: [64 * MiB, 'Text of documents kept in memory'],
    documentDiskBytes: [512 * MiB, 'Text of documents kept on disk; the least recently used goes first'],
    pdfMemoryBytes: [640 * MiB, "The PDF library's part of the memory to parse one document"],
    documentWorkers: [16, 'Documents that are parsed at once, if there are as many cores; slow ones are not counted'],
    slowDocumentMs: [3 * SECOND, 'Parsing of one document after which a search of its folder goes on without it'],
    documentTimeoutKeptMs: [DAY, 'Time until a document that took too long is tried again'],
    documentDepth: [256, 'Nesting of the elements of a document'],
    documentTags: [8_000_000, 'Tags in one XML part of a document, other than the cells of a sheet'],
    shownOutputLength: [1500, "Characters that are shown of one notebook cell's outputs"],
    zipMembers: [100_000, 'Members of a ZIP archive, or parts of an Office file'],
    zipUnpackedBytes: [256 * MiB, 'What one reading unpacks from a ZIP archive or an Office file'],
    nestedArchives: [3, 'Archives, one inside another, in a path'],
    pictureBytes: [680_000, 'Pictures in one reply, before base64; they are scaled to fit'],
    picturesInReply: [4, 'Large pictures or drawn pages that share one reply; the cursor gives the rest'],
    pictureSide: [8000, 'Pixels in the width or height of a picture that is sent'],
    decodedPixels: [52_000_000, 'Pixels of a picture that can be shown'],
    scaledPixels: [3_000_000, 'Pixels of a picture that had to be scaled or turned'],
    drawnPixels: [2_000_000, 'Pixels of a page drawn by `as_image`'],
  },
  'Listing and changes': {
    catalogEntries: [
      500_000,
      'Files and folders in the catalog of one root, unless `SCOPEFS_MAX_FILES` says otherwise',
    ],
    catalogFolders: [50_000, 'Folders in the catalog of one root'],
    watches: [100_000, "Folders watched by one process (at most half the system's), or `SCOPEFS_MAX_WATCHES`"],
    walkEntries: [500_000, 'Files and folders found by one walk of an ignored folder'],
    followedLinks: [1000, 'Links that one listing or search follows'],
    ignoreFileBytes: [MiB, 'The part of an ignore file that is read'],
    sweepMs: [MINUTE, 'Least time between two sweeps for changes that the kernel does not report'],
    pollMs: [
      SECOND / 2,
      'Least time between two looks at a folder that is not watched, while a client waits for changes',
    ],
    lingerMs: [MINUTE, 'Time that chokidar keeps running after the last client has stopped waiting for changes'],
    burstMs: [100, 'Longest that a burst of changes holds back its notifications'],
    feedChanges: [100_000, 'Changes remembered for one root; an older cursor gets `reset`'],
    waitMs: [5 * MINUTE, '`wait_ms` of `changes`'],
    followedPaths: [64, 'Ignored paths that `changes` follows in one root; the least recent gets `reset`'],
    attributions: [1000, 'Paths changed by git commands that are remembered for `by`'],
    subscriptions: [1000, 'URIs that one connection is subscribed to'],
    listItems: [200, 'Items in one reply of `list` or `changes`, unless `limit` says otherwise'],
    folderItems: [1000, "Items in one reply of `list` for a single folder's names, unless `limit` says otherwise"],
    folderSizesMs: [
      2 * SECOND,
      'Time that one `list` spends on the sizes of folders; a size is then marked as partial',
    ],
    sortedSizesMs: [15 * SECOND, 'The same with `sort: size`'],
    duplicatesMs: [20 * SECOND, 'Time that one `list` spends comparing files; its cursor goes on from there'],
    resourcesPerPage: [200, 'Resources in one page of `resources/list`'],
    resourceBytes: [9.5 * MiB, 'One resource as it is sent, in base64 or with JSON escapes'],
    resourceTtlMs: [5 * SECOND, 'Time that a client may cache a resource that a subscription covers'],
  },
  Search: {
    queryLength: [2000, 'Characters in a search query'],
    searchMs: [20 * SECOND, 'One call of `search`; its cursor goes on from there'],
    matchesPerPage: [100, 'Matching lines or files in a reply, unless `limit` says otherwise'],
    countedFiles: [150, 'Matching files that a cut search counts; past them its totals are lower bounds'],
    countedLines: [500, 'The same for matching lines'],
    matchLines: [20, 'Lines that are shown of one `multiline` match'],
    rankedPerPage: [10, 'Passages or file names in a reply, unless `limit` says otherwise'],
    rankedResults: [200, 'Passages or file names that one query ranks'],
    contextLines: [50, '`context` of a search'],
    shownLineBytes: [300, 'A line in a search result; a longer one shows a window around the match'],
    searchedLineBytes: [64 * MiB, 'A line, a UTF-16 file or a document that can be searched'],
    indexBytes: [256 * MiB, 'Content index of one root; files past it are scanned'],
    storedIndexBytes: [GiB, 'Content indexes in the state folder; the least recently used parts go first'],
    indexedFileBytes: [256 * MiB, 'A file in the content index; a larger one is scanned, and is not ranked'],
  },
  Git: {
    gitQueryMs: [MINUTE, 'One git command that only inspects'],
    gitListingBytes: [256 * MiB, 'A list of paths that scopefs asks git for, to judge a command'],
    processOutputBytes: [8 * MiB, 'Output of one git command or program that is kept for paging'],
    uncountedLogBytes: [MiB, 'The same for `git log` with no `-n` and no changes shown'],
    processMs: [5 * MINUTE, '`execute_git` and `execute`, unless `timeout_ms` says otherwise'],
    longestProcessMs: [60 * MINUTE, 'Highest `timeout_ms`'],
    commitsWithDiffs: [500, 'Commits that `git log` shows with their changes, unless `-n` says otherwise'],
    plainShowBytes: [256 * KiB, 'Output of `git show` past which the first page is a summary'],
    summaryFiles: [40, 'Files in that summary'],
  },
  Programs: {
    sandboxMounts: [200, 'Mounts that one run may need to hold the scope'],
    backgroundProcesses: [8, 'Background processes of one client that run at once'],
    endedProcesses: [16, 'Ended processes of one client whose output is kept; the oldest goes first'],
    backgroundOutputBytes: [MiB, 'Unread output of each stream of a background process; its start and end are kept'],
    processInputBytes: [8 * MiB, 'Input that a background process has yet to read'],
    processWaitMs: [30 * SECOND, '`wait_for` of `process`, unless `wait_ms` says otherwise'],
    heartbeatMs: [5 * SECOND, 'Longest time between two progress notifications of a run or a wait'],
    historyCheckMs: [5 * SECOND, 'Each step of checking that a git directory uncovers nothing; past it, it is hidden'],
    statedFiles: [10_000, 'Entries of a root that are all looked at around a run; in a larger one, those reported'],
    privateFolderMs: [30 * DAY, 'Time until the unused home and temporary folder of programs are removed'],
    shownMasks: [400, 'Secrets that one run may have to hide in toolchains and `--exec-read` folders'],
    foldersWatchedAtOnce: [32, 'Folders that are watched for new secrets from the start of a run'],
    watchDelayMs: [100, 'Time until a foreground run has the other folders watched too'],
    screenedBytes: [8 * MiB, 'Size of a hidden file that appears during a run; past it, all output is withheld'],
    screenedLines: [200_000, 'Files, lines and words of all such files; past it, all output is withheld'],
    heldBytes: [
      64 * MiB,
      "Committed files of one root that are also kept in memory, in case a run destroys git's copy",
    ],
    checkoutWaitMs: [5000, 'Wait for a checkout that may have brought a file that runs code beside a program'],
    maskedObjects: [
      300,
      'Files of git objects with no known path that are hidden from a program; past it, all of git is',
    ],
  },
  Clients: {
    callsPerMinute: [6_000_000, 'Calls of one client in a minute, unless its `rate_limit` says otherwise'],
    auditFileBytes: [8 * MiB, 'One file of the audit log, before it is rotated'],
    auditFiles: [8, 'Rotated files of the audit log that are kept'],
    auditDelayMs: [250, 'Time until a call that changed nothing is in the audit log'],
    auditPaths: [100, 'Paths named in one entry of the audit log; the rest are counted'],
  },
  HTTP: {
    httpRequests: [256, 'Open HTTP requests and streams of one client'],
    httpSessions: [64, 'HTTP sessions of one client; the least recently used is closed first'],
    httpIdleMs: [DAY, 'Time until an unused HTTP session, or an HTTP client with its cursors, is forgotten'],
    httpKeepAliveMs: [2 * MINUTE, 'Time that an HTTP connection is kept between requests'],
    httpBacklogBytes: [4 * MiB, 'Events unread on one HTTP stream, before it is closed'],
    issuerMs: [5 * SECOND, "Time to fetch an OAuth issuer's keys"],
    tokenSkewMs: [5 * SECOND, "Difference allowed between an OAuth issuer's clock and this machine's"],
    loggedRefusals: [60, 'Failed authentications that the audit log takes in a minute'],
  },
  Console: {
    hostNameLength: [40, 'Characters that are kept of the name that a host gives itself'],
    presenceMs: [SECOND, 'Time until a server shows in the console, or hears that a program is to stop'],
    absenceMs: [5 * SECOND, 'Silence after which a server counts as gone, and a console as closed'],
    knownClients: [50, 'Clients whose launch flags are kept for the console; the least recently started goes first'],
    activityPerPage: [50, 'Changes and refusals on one page of the console'],
    diffsPerPage: [20, 'Files of one change that the console shows before it is asked for more'],
    accessEntries: [300, "Entries of one folder that the console's tree shows before it is asked for more"],
    rememberedPaths: [500_000, 'Paths of changes that the console keeps in memory, for its filters'],
    rememberedRefusals: [10_000, 'Refusals that the console shows; older ones are in `scopefs history`'],
    browserPauseMs: [15 * SECOND, 'Least time between two pages that `--ask-in-browser` opens'],
  },
  'Set-up': {
    hostBackups: [10, "Backups that `setup` keeps of one host's file"],
    doctorProbeMs: [10 * SECOND, 'Time that `doctor` gives a program to answer'],
    doctorFewWatches: [16_384, 'Folders that can be watched, below which `doctor` warns'],
  },
  Daemon: {
    daemonIdleMs: [
      15 * MINUTE,
      'Time until an unused root is freed, and a daemon started on demand with no client exits',
    ],
    daemonStartMs: [30 * SECOND, 'Time for the daemon to start and answer'],
    daemonStopMs: [MINUTE, 'Time that `daemon stop` gives calls to finish'],
    daemonProofMs: [10 * SECOND, 'Time for each end of a named pipe to prove that it can read the state folder'],
    daemonLogBytes: [MiB, "The daemon's own log, before a start empties it"],
  },
} as const;

type KeysOfEach<Union> = Union extends unknown ? keyof Union : never;

export const limits = Object.fromEntries(
  Object.values(limitTable).flatMap((area) => Object.entries(area).map(([name, [value]]) => [name, value])),
) as Record<KeysOfEach<(typeof limitTable)[keyof typeof limitTable]>, number>;

/** A limit that the user has set in the environment. */
export function limitFromEnvironment(name: 'SCOPEFS_MAX_FILES' | 'SCOPEFS_MAX_WATCHES'): number | undefined {
  const text = process.env[name];
  if (!text) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw invalidRequest(`${name} is "${text}". Ask the user to set it to a whole number.`);
}
