/** Tokens become elements directly. No HTML is ever parsed from a reply, so none can come alive. */

import type { Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { CodeBlock } from "./CodeBlock";
import { Maths } from "./Maths";
import { LinkedPicture } from "./Picture";
import type { Block } from "./stream";

const drawn = new WeakMap<Block, ComponentChildren>();
const entities = new Map<string, string>();

/** The same node for the same block, which Preact then skips. */
export function renderBlock(block: Block): ComponentChildren {
  if (!drawn.has(block)) drawn.set(block, blockOf(block));
  return drawn.get(block);
}

function blocks(tokens: Token[]): ComponentChildren {
  return (tokens as Block[]).filter(({ type }) => type !== "space").map(blockOf);
}

function spans(tokens: Token[] = []): ComponentChildren {
  return (tokens as Block[]).map(spanOf);
}

function blockOf(token: Block): ComponentChildren {
  switch (token.type) {
    case "paragraph":
    case "text":
      return <p dir="auto">{token.tokens ? spans(withoutCheckbox(token.tokens)) : token.text}</p>;
    case "heading":
      return h(`h${token.depth}`, { dir: "auto" }, spans(token.tokens));
    case "code":
      return <CodeBlock pieces={[...(token.lines ?? []), token.text]} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "blockquote":
      return <blockquote dir="auto">{blocks(token.tokens)}</blockquote>;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{token.items.map(itemOf)}</ol>
      ) : (
        <ul>{token.items.map(itemOf)}</ul>
      );
    case "table":
      return tableOf(token);
    case "hr":
      return <hr />;
    case "def":
      return null;
    default:
      return <p class="plain">{token.type === "maths" ? spanOf(token) : token.raw.trimEnd()}</p>;
  }
}

function withoutCheckbox(tokens: Token[]): Token[] {
  return tokens[0]?.type === "checkbox" ? tokens.slice(1) : tokens;
}

function itemOf({ task, checked, tokens }: Tokens.ListItem) {
  return (
    <li class={task ? "task" : undefined}>
      {task && <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />}
      {blocks(withoutCheckbox(tokens))}
    </li>
  );
}

function tableOf({ header, rows }: Tokens.Table) {
  const cell = ({ header, align, tokens }: Tokens.TableCell) =>
    h(header ? "th" : "td", { class: align ?? undefined }, spans(tokens));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>{header.map(cell)}</tr>
        </thead>
        <tbody>{rows.map((row) => h("tr", null, row.map(cell)))}</tbody>
      </table>
    </div>
  );
}

function spanOf(token: Block): ComponentChildren {
  switch (token.type) {
    case "text":
      return decode(token.text);
    case "escape":
      return token.text;
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, spans(token.tokens));
    case "codespan":
      return <code>{token.text}</code>;
    case "br":
      return <br />;
    case "html":
      return /^<br ?\/?>$/i.test(token.raw) ? <br /> : token.raw; // the only way to break a line in a table
    case "link":
      return linkOf(token);
    case "image":
      return <LinkedPicture key={token.href} address={decode(token.href)} label={decode(token.text)} />;
    case "maths":
      return token.tex ? <Maths tex={token.tex} display={token.display} source={token.raw.trim()} /> : token.raw;
    default:
      return token.raw;
  }
}

function linkOf({ href, text, tokens, autolink }: Tokens.Link) {
  return autolink ? link(href, text) : link(decode(href), spans(tokens));
}

export function link(address: string, label: ComponentChildren) {
  // Anything else is a path on the kernel's machine, or a script.
  if (!/^(https?:\/\/|mailto:)/i.test(address)) return <span title={address}>{label}</span>;
  return (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function decode(text: string): string {
  return text.replace(/&[a-z][a-z\d]{1,30};/gi, (entity) => {
    if (!entities.has(entity)) {
      // In an attribute, the parser leaves "&copyright;" alone.
      const { body } = new DOMParser().parseFromString(`<body title="${entity}">`, "text/html");
      entities.set(entity, body.title);
    }
    return entities.get(entity) as string;
  });
}
