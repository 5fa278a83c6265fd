import type { TObject } from "@sinclair/typebox";

/** For these, 0 is what a model fills in when it means to leave them out. */
const UNSET_AT_ZERO = ["head", "tail", "start", "end", "context", "stop_timeout"];
/** Names that the two families of tools use for one thing. */
const SYNONYMS: Partial<Record<string, string>> = {
  id: "name",
  alertpattern: "alertonpattern",
  alertonpattern: "alertpattern",
};

const bare = (key: string): string => key.replace(/[_-]/g, "").toLowerCase();

/** Understands the slips that models make, and refuses an argument that would otherwise be dropped in silence. */
export function mendArguments(args: unknown, { properties, required = [] }: TObject): Record<string, unknown> {
  const known = new Map(Object.keys(properties).map((key) => [bare(key), key]));
  const mended: Record<string, unknown> = {};
  for (const [given, value] of Object.entries(args ?? {})) {
    const key = known.get(bare(given)) ?? known.get(SYNONYMS[bare(given)] ?? "");
    // Strict providers send null for what they leave out, and pi 0.74 would turn that into "null", 0 or false.
    if (value === null || value === undefined) continue;
    if (value === "" && key !== "input" && !required.includes(given)) continue;
    if (!key) {
      const list = known.size > 0 ? `Use only: ${[...known.values()].join(", ")}` : "This tool takes none";
      const advice = bare(given) === "env" ? " Set variables in the command: PORT=1 npm start." : "";
      throw new Error(`Unknown argument ${JSON.stringify(given.slice(0, 40))}, so nothing was done. ${list}.${advice}`);
    }
    if (value === 0 && UNSET_AT_ZERO.includes(key)) continue;
    if (key === given || !(key in mended))
      mended[key] = key === "keys" && typeof value === "string" ? splitKeys(value) : value;
  }
  return mended;
}

/** "Down Enter", or an array written out as text. */
function splitKeys(text: string): string[] {
  return text.length === 1 ? [text] : text.split(/[\s,"[\]]+/).filter(Boolean);
}
