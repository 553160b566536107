import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import type { Entry } from "../../state/transcript";
import { Sought, useSoughtIn } from "./found";
import { PartView } from "./PartView";
import { PersonMessage } from "./PersonMessage";
import { Reply } from "./Reply";

export function MessageView({ entry, named }: { entry: Entry; named: boolean }) {
  const { role, author, streaming } = entry.heading.value;
  const sought = useSoughtIn(entry.id);
  const label = { person: `${author || "A person"} wrote`, persona: `Reply from ${author}`, system: "Notice" }[role];
  const marks = `${streaming ? " live" : ""}${sought ? " found" : ""}`;
  return (
    <article class={`said by-${role}${marks}`} aria-label={label} data-message={entry.id}>
      <Sought.Provider value={sought}>
        <Boundary entry={entry}>
          {role === "person" && <PersonMessage entry={entry} named={named} />}
          {role === "persona" && <Reply entry={entry} />}
          {role === "system" &&
            entry.parts.value.map((part, index) => <PartView key={index} part={part} entry={entry} live={false} />)}
        </Boundary>
      </Sought.Provider>
    </article>
  );
}

/** A message that cannot be drawn still shows its text, and takes no other message with it. */
function Boundary({ entry, children }: { entry: Entry; children: ComponentChildren }) {
  const [error] = useErrorBoundary((error) => console.error(error));
  if (!error) return <>{children}</>;
  return (
    <div>
      <p class="dim">This message from {entry.heading.value.author} could not be formatted.</p>
      <p class="plain">{entry.parts.value.map(({ value }) => ("text" in value ? `${value.text}\n` : ""))}</p>
    </div>
  );
}
