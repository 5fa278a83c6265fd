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
