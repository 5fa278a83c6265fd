/** Elapsed time as `+HH:MM:SS.mmm`. */
export function formatTimestamp(elapsedMs: number): string {
  const ms = Math.max(0, Math.round(elapsedMs));
  const digits = (value: number, count: number): string => String(Math.floor(value)).padStart(count, "0");
  return `+${digits(ms / 3_600_000, 2)}:${digits((ms / 60_000) % 60, 2)}:${digits((ms / 1000) % 60, 2)}.${digits(ms % 1000, 3)}`;
}

/** A moment as local `HH:MM:SS.mmm`. */
export function formatClock(time: number): string {
  const local = time - new Date(time).getTimezoneOffset() * 60_000;
  return formatTimestamp(Math.floor(local) % 86_400_000).slice(1);
}
