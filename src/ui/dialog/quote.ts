import { oneLine } from "../../format.ts";
import { MAX_RESULT_BYTES, MAX_RESULT_LINES } from "../../limits.ts";
import type { Filter } from "../lines/filter.ts";
import type { Entry, Lines } from "../lines/run-lines.ts";

/** Selected lines as plain text, under a heading that says where they are from. */
export interface Quote {
  heading: string;
  text: string;
}

/** Of a selection that is too large for a prompt, it takes the end. */
export function quote(lines: Lines, [from, to]: [number, number], isMerged: boolean, filter?: Filter): Quote {
  const textOf = ({ run, line }: Entry): string => (isMerged ? `${oneLine(run.name)} | ${line.text}` : line.text);
  const taken: Entry[] = [];
  for (let index = to, bytes = 0; index >= from && taken.length < MAX_RESULT_LINES; index--) {
    const entry = lines.at(index);
    if ((bytes += Buffer.byteLength(textOf(entry)) + 1) > MAX_RESULT_BYTES) break;
    taken.unshift(entry);
  }
  const [first = lines.at(to), last = first] = [taken[0], taken.at(-1)];
  const source = isMerged ? "the processes" : `process "${oneLine(last.run.name)}"`;
  const range = isMerged ? "merged lines" : describeRange(first, last);
  const found = filter ? ` ${filter.isRegex ? "matching" : "containing"} "${oneLine(filter.text)}"` : "";
  const cut = taken.length <= to - from ? `, the last ${taken.length} of ${to - from + 1} selected` : "";
  return { heading: `Output of ${source} (${range}${found}${cut}):`, text: taken.map(textOf).join("\n") };
}

function describeRange({ number: first }: Entry, { number: last }: Entry): string {
  if (first < 1) return last < 1 ? "lines of its previous run" : "lines from before and after its restart";
  return first === last ? `line ${first}` : `lines ${first}-${last}`;
}
