/** Text from tools, made fit to read. */

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const ANSI = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[(@-_]B?)/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it reveals
const HIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;
const FENCED = /^(`{3,})[\w-]*\n([\s\S]*)\n\1\s*$/;

/** As a terminal would leave it: no colour codes, and only the last state of a progress bar. */
export function plainOutput(output: string): string {
  const [, fence, inside = ""] = FENCED.exec(output) ?? [];
  const text = (fence && !inside.includes(fence) ? inside : output).replace(ANSI, "");
  if (!text.includes("\r")) return text;
  return text
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
}

/** What is approved must read as it will run, so characters that hide or reorder text are spelled out. */
export function revealHidden(text: string): string {
  return text.replace(HIDDEN, (hidden) => `⟨U+${hidden.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
}
