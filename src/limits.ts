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
export const MAX_SECONDS = 86_400;
export const MAX_PORT = 65_535;

// What pi allows in one tool result.
export const MAX_RESULT_BYTES = 50 * KIB;
export const MAX_RESULT_LINES = 2000;
/** The part of a result that is kept for its header and notices. */
export const RESULT_FRAME_BYTES = 3 * KIB;
export const RESULT_FRAME_LINES = 16;
export const QUOTED_TEXT_LENGTH = 200;
export const MAX_LISTED_PORTS = 16;
export const BOOT_PROGRESS_LINES = 8;

// Waiting.
export const DEFAULT_TIMEOUT_SECONDS = 30;
export const STDIN_TIMEOUT_MS = 2000;
export const PATTERN_TIME_LIMIT_MS = 300;
export const STOP_POLL_MAX_MS = 50;
/** How long an ended process's pipes are read when a daemon that it left holds them open. */
export const DRAIN_MS = 50;
export const FILE_FLUSH_TIMEOUT_MS = 2000;
export const SYSTEM_COMMAND_TIMEOUT_MS = 5000;
/** Work that can be split gives pi its thread back this often. */
export const WORK_SLICE_MS = 4;

// Ports.
export const PORT_POLL_MS = 25;
export const PORT_PROBE_TIMEOUT_MS = 500;
export const PORT_LOOK_FIRST_MS = 250;
export const PORT_LOOK_BUSY_MS = 1000;
export const PORT_LOOK_LAST_MS = 16_000;
/** How long a result waits for the ports: briefly after a ready pattern, which promises a quick return. */
export const PORT_WAIT_BRIEF_MS = 35;
export const PORT_WAIT_MS = 1000;

// Capture.
export const PIPE_BYTES = 64 * KIB;
export const LOG_BLOCK_BYTES = 512 * KIB;
export const MAX_SPARE_BLOCKS = 12;
/** How long the reads of a flood may wait for more. */
export const GATHER_MS = 4;
/** Lines are decoded a batch at a time. */
export const LOG_BATCH_BYTES = 64 * KIB;
export const FILE_WRITE_BYTES = 256 * KIB;
export const MAX_QUEUED_FILE_WRITES = 4;
export const FILE_FLUSH_MS = 50;
export const MAX_LOG_FILE_BYTES = 64 * MIB;
export const SEARCH_WINDOW_BYTES = 256 * KIB;

// Alerts.
export const ALERT_MERGE_MS = 50;
export const ALERT_TAIL_LINES = 20;
export const ALERT_LINE_LENGTH = 400;
export const MAX_PATTERN_WAKES = 3;
/** pi 0.74 says nothing when a compaction fails, so alerts wait for its end no longer than this. */
export const COMPACTION_HOLD_MS = 180_000;
/** How long a prompt may take to become a run. A wake in between would make pi refuse the prompt. */
export const PROMPT_HOLD_MS = 2000;

// Screen.
export const REPAINT_MS = 80;
export const CLOCK_TICK_MS = 1000;
