/** The kernel's HTML is untrusted. It is parsed where nothing runs or loads, and only its text and structure are copied. */

import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "../../markdown/Code";
import { link } from "../../markdown/render";
import { plainOutput } from "./terminal";

const KEPT =
  /^(table|caption|thead|tbody|tfoot|tr|th|td|p|div|br|hr|ul|ol|li|dl|dt|dd|pre|code|b|strong|i|em|small|su[bp]|s|del|blockquote)$/;
const DROPPED = /^(script|style|template|noscript|noembed|noframes|iframe|object|svg|math|select|textarea|title)$/;
const LONGEST = 400_000;

/** These two properties take only a colour, so neither can load anything. */
function cellOf({ colSpan, rowSpan, dataset: { color, backgroundColor } }: HTMLTableCellElement) {
  const readable = backgroundColor && `lch(from ${backgroundColor} calc((50 - l) * 999) 0 0)`;
  return { colSpan, rowSpan, style: { color: color ?? readable, backgroundColor } };
}

function copyOf(node: Node): ComponentChildren {
  if (node instanceof Text) return node.data;
  // A form's fields can stand in for its own properties, so none of them is read.
  if (!(node instanceof Element) || node instanceof HTMLFormElement || DROPPED.test(node.localName)) return null;
  const children = [...node.childNodes].map(copyOf);
  if (node instanceof HTMLHeadingElement) return h("p", null, h("b", null, children));
  if (node instanceof HTMLAnchorElement) return link(node.getAttribute("href") ?? "", children);
  if (!KEPT.test(node.localName)) return children;
  return h(node.localName, node instanceof HTMLTableCellElement ? cellOf(node) : null, children);
}

export function KernelHtml({ html, text }: { html: string; text: string }) {
  const copy = useMemo(() => {
    if (text && html.length > LONGEST) return null;
    const { body } = new DOMParser().parseFromString(html, "text/html");
    // Older chats hold HTML as it came. What leans on its styles reads better as the kernel's plain text.
    return text && (!html || html.includes("<style")) && !body.querySelector("table") ? null : copyOf(body);
  }, [html, text]);
  if (!copy) return <Code text={plainOutput(text)} class="bounded printed" />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="table kernel-html bounded" tabIndex={0}>
      {copy}
    </div>
  );
}
