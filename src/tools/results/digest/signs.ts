/** Only the two ends of a longer line are searched for signs. */
const SEARCHED_CHARS = 600;

// Every pattern is a choice of fixed words, or has bounded repeats, so none can backtrack far.
const ERROR =
  /\b(?<![/-])(?:err|errors?|fatal|panic|panicked|fail|fails|failed|failures?|exception|traceback|critical|denied|refused|aborted|killed|segmentation|not ok|cannot|unable|undefined reference|timed out)(?![\w/-]|\.\w)|(?:error|exception)(?::|$)|[✗✘✖×❌]|ошибк|错误|失败|异常|エラー|失敗|오류|실패/i;
const WARNING = /\b(?:warn|warning|deprecated)\b|warning:|⚠|предупрежд|警告|경고/i;
const PASSED = /^\s{0,16}(?:[✓✔√]|ok\b|PASS|# Subtest)|\.\.\. ok$| PASSED\b/;
const FAILED_TEST = /^\W{0,16}(?:FAIL|not ok|ERROR: test)|^\s{0,16}[✗✘✖×]| FAIL(?:ED)?\b/;
const SOURCE_LOCATION =
  /\.(?!com:|org:|net:|io:|dev:|local:)[a-z]{1,6}(?::\d|\(\d|", line \d)|^\s{1,8}\d{1,6}:\d{1,4}\s/;
const CLOCK = /\d\d:\d\d:\d\d(?:[.,]\d{1,9})?/;
const LOG_RECORD = /^\{|\d\d:\d\d:\d\d|:\/\/[\w.-]{1,64}:\d/;

export interface Signs {
  severity: "error" | "warning" | undefined;
  /** Its numbers name a place in the code or a test, so lines that differ in them are different findings. */
  isFinding: boolean;
}

export function readSigns(text: string): Signs {
  const half = SEARCHED_CHARS / 2;
  const ends = text.length > SEARCHED_CHARS ? `${text.slice(0, half)} ${text.slice(-half)}` : text;
  const severity = ERROR.test(ends) ? "error" : WARNING.test(ends) ? "warning" : undefined;
  const isFinding = (SOURCE_LOCATION.test(ends) || (!!severity && FAILED_TEST.test(ends))) && !LOG_RECORD.test(ends);
  return { severity: severity && PASSED.test(ends) ? undefined : severity, isFinding };
}

/** Where the first word that suggests an error is, or -1. */
export function findErrorWord(text: string): number {
  return text.search(ERROR);
}

/** Where the line's time of day starts and ends. Its numbers are never news. */
export function findClock(text: string): [number, number] {
  const match = CLOCK.exec(text);
  return match ? [match.index, match.index + match[0].length] : [0, 0];
}
