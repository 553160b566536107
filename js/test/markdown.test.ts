import * as fc from "fast-check";
import { h, render } from "preact";
import { expect, test, vi } from "vitest";
import * as lexer from "../src/markdown/lexer";
import { renderBlock } from "../src/markdown/render";
import { MarkdownStream, type Section } from "../src/markdown/stream";
import { type Chat, ChatContext } from "../src/state/chat";

// The kernel never answers, so a formula shows its source.
const chat = { state: {}, usable: {}, request: () => new Promise(() => {}) } as unknown as Chat;

function draw(sections: Section[]): HTMLElement {
  const page = document.createElement("div");
  render(h(ChatContext.Provider, { value: chat }, sections.flatMap(({ blocks }) => blocks).map(renderBlock)), page);
  return page;
}

const whole = (text: string, window?: number) => draw(new MarkdownStream(window).read(text, true).sections);
const texts = (page: Element, selector: string) => [...page.querySelectorAll(selector)].map((node) => node.textContent);

function streamed(text: string, sizes: number[], window?: number): HTMLElement {
  const stream = new MarkdownStream(window);
  for (let end = 0, turn = 0; end < text.length; turn++) {
    end += sizes[turn % sizes.length] as number;
    stream.read(text.slice(0, end), false);
  }
  return draw(stream.read(text, true).sections);
}

const LINES = [
  ...["", "", "", "", " ", "plain words", "**bold** and *some", "more* `code` é😀", "# Title", "===", "---", "* * *"],
  ...["- item", "  - nested", "1. one", "2. two", "12) other", "- [x] done", "  indented", "    code", "\tcode"],
  ...["```", "```text", "~~~", "````", "  ```", "> quote", "> - quoted item", ">", "<div>", "</div>", "<!--", "-->"],
  ...[
    "| a | b |",
    "|---|--:|",
    "| 1 | 2 |",
    "| `1|2` | 3 | 4 |",
    "a | b",
    "שלום **结论：**三",
    "$$",
    "\\[",
    "\\]",
    "x = $y^2$ or $5",
    "$$ a $$",
  ],
  ...["[see][ref]", "[ref]: https://example.org/a", "[link](https://example.org)", "![plot](https://example.org/p)"],
];
const reply = fc
  .tuple(fc.array(fc.constantFrom(...LINES), { maxLength: 30, size: "max" }), fc.constantFrom("\n", "\r\n"))
  .map(([lines, end]) => lines.join(end));
const sizes = fc.array(fc.integer({ min: 1, max: 25 }), { minLength: 1 });

test("any split of a reply into chunks renders as the whole does", async () => {
  await fc.assert(
    fc.property(
      reply,
      sizes,
      (text, sizes) => void expect(streamed(text, sizes).innerHTML).toBe(whole(text).innerHTML),
    ),
  );
});

test("any text at all renders without an element or an address that could act", async () => {
  const bits = [
    "<script>",
    "<img src=x onerror=y>",
    "<form>",
    "[a](",
    "![a](",
    "javascript:x",
    "JaVa&Tab;script:x",
    ")",
  ];
  const hostile = fc.array(fc.oneof(fc.constantFrom(...bits, "//host/", "<", ">", "\n", "`", "$"), fc.string()));
  await fc.assert(
    fc.property(hostile, (pieces) => {
      const page = whole(pieces.join(""));
      expect(page.querySelector("script, img, form, style, [onerror]")).toBeNull();
      for (const link of page.querySelectorAll("a")) expect(link.protocol).toMatch(/^(https?|mailto):$/);
    }),
  );
});

const numbered = (count: number, line: (index: number) => string) => Array.from({ length: count }, (_, i) => line(i));

test("code that outgrows the window stays one block with every character", async () => {
  const line = fc.constantFrom("", "", "x = 1", "    y = f(x)  ", "# - not a list", "word ".repeat(60));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 60, size: "max" }), sizes, (lines, sizes) => {
      const code = ["start", ...lines, "end"].join("\n");
      const page = streamed(`Before\n\n\`\`\`text\n${code}\n\`\`\`\n\nAfter`, sizes, 40);
      expect(texts(page, ".code")).toEqual([code]);
      expect(texts(page, "p")).toEqual(["Before", "After"]);
    }),
  );
});

test("a table, a list and a paragraph that outgrow the window lose nothing", async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 40 }), sizes, (count, sizes) => {
      const names = numbered(count, (index) => `n${index}`);
      const blocks = [
        ["| name |", "|---|", ...names.map((name) => `| ${name} |`)].join("\n"),
        names.map((name) => `1. ${name}`).join("\n"),
        names.map((name) => `**${name}** is here.`).join(" "),
      ];
      const page = streamed(blocks.join("\n\n"), sizes, 40);
      for (const selector of ["td", "li", "strong"]) expect(texts(page, selector)).toEqual(names);
      const numbers = [...page.querySelectorAll("ol")].flatMap((list) =>
        numbered(list.children.length, (i) => `${list.start + i}`),
      );
      expect(numbers).toEqual(numbered(count, (index) => `${index + 1}`));
    }),
  );
});

test.each([
  ["paragraphs", "", "Some words.\n\n"],
  ["headings with no blank line", "", "# Title\ntext\n"],
  ["one paragraph", "", "Some words. "],
  ["one code block", "```\n", "x = 1\n"],
  ["one table", "| a |\n|-|\n", "| 1 |\n"],
  ["one list", "", "- item\n"],
  ["one quotation", "", "> Some words.\n>\n"],
])("streaming %s reads only the end again", (_, start, unit) => {
  const lex = vi.spyOn(lexer, "lex");
  const stream = new MarkdownStream(200);
  for (let count = 0; count < 1000; count += 20) stream.read(start + unit.repeat(count), false);
  expect(Math.max(...lex.mock.calls.map(([source]) => source.length))).toBeLessThan(700);
  lex.mockRestore();
});

test.each([
  "files *.csv and f(**kwargs) takes ~5 to ~10",
  "a <b>tag</b>, List<int> and R&D &nonsense; &copyright;",
  "<form><input></form>",
])("%j stays as it was written", (text) => {
  expect(whole(text).textContent).toBe(text);
});

test("an unfinished span is closed while it streams, and never afterwards", () => {
  const stream = new MarkdownStream();
  expect(texts(draw(stream.read("It is **bol", false).sections), "strong")).toEqual(["bol"]);
  expect(draw(stream.read("It is **bol", true).sections).textContent).toBe("It is **bol");
});

test("entities are decoded, except in code", () => {
  expect(whole("a &lt; b &amp; `&lt;` &#65;").textContent).toBe("a < b & &lt; A");
});
