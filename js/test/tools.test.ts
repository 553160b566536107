import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compare, type Line } from "../src/components/transcript/diff";
import { plainOutput } from "../src/components/transcript/terminal";

const without = (lines: Line[], kind: Line["kind"]) =>
  lines.flatMap((line) => (line.kind === kind ? [] : line.text)).join("");

test("a diff holds the whole of both texts, in order", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\n", "\r\n"), maxLength: 60, size: "max" });
  await fc.assert(
    fc.property(text, text, (before, after) => {
      const lines = compare(before, after);
      expect([without(lines, "added"), without(lines, "removed")]).toEqual([before, after]);
    }),
  );
});

test("a thousand scattered edits are shown as just those", () => {
  const file = (edited: boolean) =>
    Array.from({ length: 10_000 }, (_, index) => `value_${index} = ${edited && index % 10 === 0 ? 2 : 1}\n`).join("");
  const added = compare(file(false), file(true)).filter(({ kind }) => kind === "added");
  expect(added.map(({ text, changed }) => text.slice(...(changed ?? [])))).toEqual(Array(1000).fill("2"));
});

test("a file turned upside down still gives a true diff", () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `${index}\n`);
  const [before, after] = [lines.join(""), lines.toReversed().join("")];
  const diff = compare(before, after);
  expect([without(diff, "added"), without(diff, "removed")]).toEqual([before, after]);
});

test.each([
  ["\x1b[1;31mError\x1b[0m\x1b(B", "Error"],
  ["\x1b]8;;https://example.org\x07link\x1b]8;;\x07", "link"],
  ["1%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"],
  ["```console\nok\n```", "ok"],
  ["```\na\n```\nand\n```\nb\n```", "```\na\n```\nand\n```\nb\n```"],
])("the output %j reads as %j", (output, plain) => {
  expect(plainOutput(output)).toBe(plain);
});
