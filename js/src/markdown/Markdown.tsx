import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { renderBlock } from "./render";
import { groupsOf, Slab, useNextSlice } from "./Slab";
import { keepSelection } from "./selection";
import { MarkdownStream, type Section } from "./stream";
import "./markdown.css";

/** How much text one task may lex and draw. */
const SLICE = 6000;
/** Every slab costs a little in every frame, unless it is within one that is skipped. */
const GROUP = 32;

const drawn = new WeakMap<Section, preact.VNode>();

function renderSection(section: Section): preact.VNode {
  let node = drawn.get(section);
  if (!node) {
    node = <Slab lines={section.lines}>{section.blocks.map(renderBlock)}</Slab>;
    drawn.set(section, node);
  }
  return node;
}

function Group({ sections, hidden }: { sections: Section[]; hidden: boolean }) {
  return useMemo(
    () => (
      <Slab lines={sections.reduce((sum, { lines }) => sum + lines, 0)} hidden={hidden}>
        {sections.map(renderSection)}
      </Slab>
    ),
    [hidden, sections.length, ...sections],
  );
}

export function Markdown({ text, streaming }: { text: string; streaming: boolean }) {
  const stream = useMemo(() => new MarkdownStream(), []);
  const root = useRef<HTMLDivElement>(null);
  const { sections, done } = stream.read(text, !streaming, SLICE);
  useNextSlice(!done);
  const restoreSelection = keepSelection(root.current);
  useLayoutEffect(() => restoreSelection?.());
  // A backlog is shown once it has all been read, rather than racing past.
  const groups = groupsOf(sections, GROUP);
  const shown = useRef(1);
  if (done) shown.current = groups.length;
  return (
    <div class="markdown" ref={root} aria-busy={done ? undefined : true}>
      {groups.map((group, index) => (
        <Group key={index} sections={group} hidden={index >= Math.max(1, shown.current)} />
      ))}
    </div>
  );
}
