import type { ComponentChildren } from "preact";
import { Avatar } from "../Avatar";
import { useCard } from "../focus";

interface Props {
  persona: string;
  title: string;
  aside: ComponentChildren;
  children?: ComponentChildren;
}

export function Frame({ persona, title, aside, children }: Props) {
  return (
    <section ref={useCard()} class="card setup" aria-label={`Set up ${persona}`}>
      <div class="row">
        <Avatar name={persona} />
        <b class="grow" role="status">
          {title}
        </b>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Problem({ text }: { text: string }) {
  if (!text) return null;
  const [summary, ...detail] = text.split("\n\n");
  return (
    <div class="setup-problem" role="alert">
      {summary}
      {detail.length > 0 && <pre class="setup-screen">{detail.join("\n")}</pre>}
    </div>
  );
}
