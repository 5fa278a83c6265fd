export const theme = {
  fg: (_colour, text) => `\x1b[38;5;4m${text}\x1b[39m`,
  bg: (_colour, text) => `\x1b[48;5;8m${text}\x1b[49m`,
  bold: (text) => `\x1b[1m${text}\x1b[22m`,
};
