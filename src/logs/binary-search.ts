/** The index of the last item whose key is at most `value`, or -1. Keys must not fall. */
export function lastAtMost(length: number, keyAt: (index: number) => number, value: number): number {
  let low = -1;
  for (let high = length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (keyAt(middle) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How many of the sorted whole numbers are less than the limit. */
export function countBelow(sorted: ArrayLike<number>, limit: number): number {
  return lastAtMost(sorted.length, (index) => sorted[index] ?? 0, limit - 1) + 1;
}
