/** Tokens become elements directly. No HTML is ever parsed from a reply, so none can come alive. */

import type { Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { CodeBlock } from "./CodeBlock";
import { direction } from "./direction";
import { FileLink, FolderPicture, isPath } from "./FileLink";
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
      return <p dir={direction(token)}>{token.tokens ? spans(withoutCheckbox(token.tokens)) : token.text}</p>;
    case "heading":
      return h(`h${token.depth}`, { dir: direction(token) }, spans(token.tokens));
    case "code":
      return <CodeBlock pieces={[...(token.lines ?? []), token.text]} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "blockquote":
      return <blockquote dir={direction(token)}>{blocks(token.tokens)}</blockquote>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { dir: direction(token), start: token.ordered ? Number(token.start) : undefined },
        token.items.map(itemOf),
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

function tableOf(table: Tokens.Table) {
  const { header, rows } = table;
  const cell = (cell: Tokens.TableCell) =>
    h(cell.header ? "th" : "td", { class: cell.align ?? undefined, dir: direction(cell) }, spans(cell.tokens));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="table" dir={direction(table)} tabIndex={0}>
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
    case "html":
      return <br />;
    case "link":
      return linkOf(token);
    case "image": {
      const address = decode(token.href);
      return h(isPath(address) ? FolderPicture : LinkedPicture, { key: address, address, label: decode(token.text) });
    }
    case "maths":
      return token.tex ? <Maths tex={token.tex} display={token.display} source={token.raw.trim()} /> : token.raw;
    default:
      return token.raw;
  }
}

function linkOf({ href, text, tokens, autolink }: Tokens.Link) {
  if (autolink) return link(href, text);
  const address = decode(href);
  if (!isPath(address)) return link(address, spans(tokens));
  return (
    <FileLink address={address} label={text}>
      {spans(tokens)}
    </FileLink>
  );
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
