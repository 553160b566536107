import type { ComponentChildren } from "preact";
import { useChat } from "../../state/chat";

interface Props {
  /** Shown in place of the messages while there are none. */
  empty: ComponentChildren;
  searching: boolean;
  onCloseSearch(): void;
}

/** Fills the space that its flex column leaves, and scrolls. */
export function Transcript({ empty }: Props) {
  const entries = useChat().transcript.entries.value;
  return (
    <div role="log" style={{ flex: 1, overflow: "auto" }}>
      {entries.length === 0 && empty}
      {entries.map((entry) => (
        <article key={entry.id}>
          {entry.parts.value.map((part) => ("text" in part.value ? part.value.text : ""))}
        </article>
      ))}
    </div>
  );
}
