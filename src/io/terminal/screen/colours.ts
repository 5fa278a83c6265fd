import type { IBufferCell } from "@xterm/headless";

const RESET = "\x1b[0m";

/** Text in a cell's colours, which are closed again, so that pieces can be joined in any way. */
export function paint(text: string, cell: IBufferCell): string {
  const codes = [
    cell.isBold() && 1,
    cell.isDim() && 2,
    cell.isItalic() && 3,
    cell.isUnderline() && 4,
    cell.isBlink() && 5,
    cell.isInverse() && 7,
    cell.isInvisible() && 8,
    cell.isStrikethrough() && 9,
    !cell.isFgDefault() && colourCode(30, cell.getFgColor(), cell.isFgRGB()),
    !cell.isBgDefault() && colourCode(40, cell.getBgColor(), cell.isBgRGB()),
  ].filter(Boolean);
  return codes.length > 0 ? `\x1b[${codes.join(";")}m${text}${RESET}` : text;
}

/** Drops the trailing blanks of text that is made of painted and plain pieces. */
export function trimPainted(text: string): string {
  let end = text.length;
  for (;;) {
    while (text[end - 1] === " ") end--;
    if (!text.endsWith(RESET, end)) return text.slice(0, end);
    end -= RESET.length;
    const opening = text.lastIndexOf("\x1b", end - 1);
    while (text[end - 1] === " ") end--;
    if (end > text.indexOf("m", opening) + 1) return text.slice(0, end) + RESET;
    end = opening;
  }
}

export function unpaint(text: string): string {
  // eslint-disable-next-line no-control-regex -- colours start with ESC
  return text.replace(/\x1b\[[\d;]*m/g, "");
}

function colourCode(base: number, colour: number, isRgb: boolean): string | number {
  if (isRgb) return `${base + 8};2;${colour >> 16};${(colour >> 8) & 255};${colour & 255}`;
  if (colour < 8) return base + colour;
  return colour < 16 ? base + 52 + colour : `${base + 8};5;${colour}`;
}
