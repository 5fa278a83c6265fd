const KIB = 1024;
const MIB = 1024 * KIB;

// Constants of the two specifications.
/** Seconds of silence after which a process counts as started. */
export const DEFAULT_START_DELAY = 5;
export const MAX_PROCESSES = 50;
export const MAX_LOG_ENTRIES = 10_000;
export const MAX_LOG_LINE_BYTES = 8192;
export const SIGKILL_DELAY_MS = 5000;
export const KILL_FORCE_RESOLVE_MS = 5000;
export const TERMINATE_TIMEOUT_MS = 3000;
export const WATCHER_INTERVAL_MS = 5000;
export const DEFAULT_TAIL_LINES = 100;
export const DEFAULT_MAX_OUTPUT_LINES = 200;
export const MESSAGE_TYPE_PROCESS_UPDATE = "ad-process:update";

// What a caller may send.
export const MAX_NAME_BYTES = 200;
/** Linux refuses one argument of 128 KiB, and the shell prefix shares it. */
export const MAX_COMMAND_BYTES = 120 * KIB;
export const MAX_PATTERN_LENGTH = 10_000;
export const MAX_INPUT_BYTES = 16 * MIB;
export const MAX_KEYS = 1000;
export const MAX_TIMEOUT_SECONDS = 3600;
export const MAX_DELAY_SECONDS = 600;
export const MAX_CONTEXT_LINES = 100;
export const MAX_PORT = 65_535;

// What goes into one tool result. The first two are pi's.
export const MAX_RESULT_BYTES = 50 * KIB;
export const MAX_RESULT_LINES = 2000;
/** The part of a result that is kept for its header and notices. */
export const RESULT_FRAME_BYTES = 3 * KIB;
export const RESULT_FRAME_LINES = 16;
export const DIGEST_BYTES = 6 * KIB;
/** A digest takes output in parts of this size, so that it never stalls pi, and only so many parts. */
export const DIGEST_PART_BYTES = MIB;
export const MAX_DIGEST_PARTS = 8;
export const QUOTED_TEXT_LENGTH = 200;
export const MAX_LISTED_PORTS = 16;
export const PROGRESS_LINES = 8;

// Waiting.
export const DEFAULT_TIMEOUT_SECONDS = 30;
export const DEFAULT_REPLY_SECONDS = 5;
export const DEFAULT_WAIT_SECONDS = 600;
/** After a match, output settles: it is silent this long, or the longer time is over. */
export const SETTLE_SILENCE_MS = 100;
export const SETTLE_MAX_MS = 500;
/** How long a watcher gets to react to an edit. */
export const OLD_VERDICT_MS = 2000;
export const STDIN_TIMEOUT_MS = 2000;
export const PATTERN_TIME_LIMIT_MS = 300;
export const STOP_POLL_MAX_MS = 50;
/** How long an ended process's pipes are read when a daemon that it left holds them open. */
export const DRAIN_MS = 50;
export const FILE_FLUSH_TIMEOUT_MS = 2000;
export const SYSTEM_COMMAND_TIMEOUT_MS = 5000;
/** Work that can be split gives pi its thread back this often. */
export const WORK_SLICE_MS = 4;
/** Ports and input are checked after activity at growing intervals, up to this one, and then no more. */
export const LAST_CHECK_MS = 16_000;

// Ports.
export const PORT_POLL_MS = 15;
export const PORT_PROBE_TIMEOUT_MS = 500;
export const PORT_CHECK_FIRST_MS = 250;
export const PORT_CHECK_BUSY_MS = 1000;
/** How long a result waits for the ports: briefly after a ready pattern, which promises a quick return. */
export const PORT_WAIT_BRIEF_MS = 35;
export const PORT_WAIT_MS = 1000;
export const PORT_LOST_MS = 3000;

// Capture.
export const PIPE_BYTES = 64 * KIB;
export const LOG_BLOCK_BYTES = 512 * KIB;
export const MAX_SPARE_BLOCKS = 12;
/** How long the reads of a flood may wait for more. */
export const GATHER_MS = 4;
/** Lines are stored and searched a batch at a time. */
export const LOG_BATCH_BYTES = 64 * KIB;
/** A log of long lines keeps this much in memory, and reads the rest back from its files. */
export const MAX_LOG_MEMORY_BYTES = 2 * MIB;
export const FILE_WRITE_BYTES = 256 * KIB;
export const MAX_QUEUED_FILE_WRITES = 4;
export const FILE_FLUSH_MS = 50;
export const MAX_LOG_FILE_BYTES = 64 * MIB;
export const TERMINAL_SIZE = { columns: 120, rows: 40 };

// Alerts.
export const ALERT_MERGE_MS = 50;
export const ALERT_TAIL_LINES = 10;
export const MAX_PATTERN_WAKES = 3;
/** How long a process must have waited for input before anyone is alerted. */
export const INPUT_ALERT_MS = 1500;
/** pi 0.74 says nothing when a compaction fails, so alerts wait for its end no longer than this. */
export const COMPACTION_HOLD_MS = 180_000;
/** How long a prompt may take to become a run. A wake in between would make pi refuse the prompt. */
export const PROMPT_HOLD_MS = 2000;
/** How long a job keeps `pi -p` from exiting before the agent is asked. */
export const HEADLESS_HOLD_MS = 600_000;

// The pi session.
export const UNCONFINED_FLAG = "unconfined-processes";
/** Ends the id of the `bash` call that gates are shown in place of one of ours. */
export const GATE_CALL_SUFFIX = "-as-bash";
/** How long processes wait for the reloaded extension to claim them. */
export const RELOAD_CLAIM_MS = 10_000;
/** How long a server in a bash call must be silent and idle before it is taken over. */
export const STUCK_BASH_MS = 10_000;

// Screen.
export const REPAINT_MS = 80;
export const CLOCK_TICK_MS = 1000;
