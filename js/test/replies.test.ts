/** The examples that tests/properties/test_replies.py holds the saved forms to. */

import { h, render } from "preact";
import { expect, test, vi } from "vitest";
import examples from "../../tests/fixtures/replies.json";
import { charged, dollars, duration } from "../src/format";
import { Pictures } from "../src/markdown/FileLink";
import { renderBlock } from "../src/markdown/render";
import { MarkdownStream } from "../src/markdown/stream";
import { type Chat, ChatContext } from "../src/state/chat";
import type { Image } from "../src/wire";

const typeset = (tex: string, element: Element) => (element.textContent = tex.trim().replace(/\s+/g, " "));
vi.mock("../src/markdown/on-demand", () => ({ onDemand: (name: string) => () => name === "maths" && { typeset } }));

const chat = { state: {}, usable: {} } as unknown as Chat;
const BLOCKS = /^(p|h\d|[uo]l|blockquote|table|t[hd])$/;
const KEPT = /^(li|tr|strong|em|del|code)$/;

/** Its text as it is, within the tags that carry meaning. A block that runs from the right says so. */
function reading(node: Node): string {
  if (!(node instanceof Element)) return node.textContent ?? "";
  const { localName: tag, parentElement: parent } = node;
  const inside = [...node.childNodes].map(reading).join("");
  const side = (element: Element | null) => (element?.closest("[dir]")?.getAttribute("dir") === "rtl" ? " rtl" : "");
  if (node.matches(".code-block")) return `<pre>${node.querySelector(".code")?.textContent}</pre>`;
  if (node.matches(".maths")) return `<math${node.matches(".display") ? " display" : ""}>${inside}</math>`;
  if (node.matches("li > p:first-child, input + p"))
    return side(node) === side(parent) ? inside : `<span>${inside}</span>`;
  if (node instanceof HTMLInputElement) return node.checked ? "☑ " : "☐ ";
  if (tag === "a") return `<a ${node.getAttribute("href")}>${inside}</a>`;
  if (tag === "img") return `<img ${node.getAttribute("alt")}>`;
  if (tag === "br" || tag === "hr") return `<${tag}>`;
  const start = node instanceof HTMLOListElement ? ` ${node.start}` : "";
  if (BLOCKS.test(tag)) return `<${tag}${start}${side(node)}>${inside}</${tag}>`;
  return KEPT.test(tag) ? `<${tag}>${inside}</${tag}>` : inside;
}

function read(stream: MarkdownStream, text: string): string {
  const page = document.createElement("div");
  const blocks = stream.read(text, true).sections.flatMap(({ blocks }) => blocks.map(renderBlock));
  const pictures = examples.pictures as Record<string, Image>;
  render(h(ChatContext.Provider, { value: chat }, h(Pictures.Provider, { value: pictures }, blocks)), page);
  return reading(page);
}

test.each(examples.replies)("$name, whole and streamed", ({ text, reads }) => {
  expect(read(new MarkdownStream(), text)).toBe(reads);
  const stream = new MarkdownStream();
  for (let end = 1; end < text.length; end++) stream.read(text.slice(0, end), false);
  expect(read(stream, text)).toBe(reads);
});

test("figures read as they do when saved", () => {
  const credits = (amount: number) => charged({ amount, unit: "credits" });
  for (const [pairs, words] of [
    [examples.durations, duration],
    [examples.dollars, dollars],
    [examples.charges, credits],
  ] as const) {
    for (const [figure, expected] of pairs) expect(words(figure as number)).toBe(expected);
  }
});
