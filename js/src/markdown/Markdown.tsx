import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import { renderBlock } from "./render";
import { Slab } from "./Slab";
import { keepSelection } from "./selection";
import { MarkdownStream, type Section } from "./stream";
import "./markdown.css";

/** How much text one task may lex and draw. */
const SLICE = 6000;
const CHARACTERS_PER_LINE = 30;

const drawn = new WeakMap<Section, preact.VNode>();

function renderSection(section: Section): preact.VNode {
  let node = drawn.get(section);
  if (!node) {
    node = <Slab lines={section.size / CHARACTERS_PER_LINE}>{section.blocks.map(renderBlock)}</Slab>;
    drawn.set(section, node);
  }
  return node;
}

export function Markdown({ text, streaming }: { text: string; streaming: boolean }) {
  const stream = useMemo(() => new MarkdownStream(), []);
  const root = useRef<HTMLDivElement>(null);
  const [, readOn] = useReducer((slices: number, _: null) => slices + 1, 0);
  const { sections, done } = stream.read(text, !streaming, SLICE);
  const restoreSelection = keepSelection(root.current);
  useLayoutEffect(() => {
    restoreSelection?.();
    if (done) return;
    const timer = setTimeout(() => readOn(null));
    return () => clearTimeout(timer);
  });
  return (
    <div class="markdown" ref={root} aria-busy={done ? undefined : true}>
      {sections.map(renderSection)}
    </div>
  );
}
