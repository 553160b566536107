import { useRef, useState } from "preact/hooks";
import { plural, wording } from "../../format";
import { Code } from "../../markdown/Code";
import { groupsOf, Slab, useNextSlice } from "../../markdown/Slab";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import type { Failure } from "../../wire";
import { Avatar } from "../Avatar";
import { Changes } from "../changes/ChangeCard";
import { Footer, LiveFooter } from "./Footer";
import { LeftOut } from "./LeftOut";
import { PartView } from "./PartView";
import { SituationNote } from "./SituationNote";
import { Time } from "./Time";

/** Parts are drawn, and skipped when far from the screen, this many at a time. */
const GROUP = 25;

export function Reply({ entry }: { entry: Entry }) {
  const chat = useChat();
  const { author, created, shared, streaming, failure, unprompted } = entry.heading.value;
  const [showShared, setShowShared] = useState(false);
  const parts = entry.parts.value;
  const drawn = useRef(0);
  drawn.current = Math.min(parts.length, drawn.current + GROUP);
  useNextSlice(drawn.current < parts.length);
  const views = parts
    .slice(0, drawn.current)
    .map((part, index) => (
      <PartView key={index} part={part} entry={entry} live={streaming && index === parts.length - 1} />
    ));
  const [first, ...later] = groupsOf(views, GROUP);
  return (
    <>
      <header class="row">
        <Avatar name={author} />
        <bdi class="author clip">{author}</bdi>
        <span class="dim clip">
          <Time seconds={created} />
          {unprompted && ` · ${wording.unprompted}`}
          {shared && " · "}
          {shared && (
            <button type="button" data-unfolds aria-expanded={showShared} onClick={() => setShowShared(!showShared)}>
              read {plural(shared.count, "earlier message")}
            </button>
          )}
        </span>
      </header>
      <div class="reply-body" aria-busy={drawn.current < parts.length ? true : undefined}>
        {shared &&
          showShared &&
          (shared.text ? <Code text={shared.text} class="card wrapped bounded" /> : <LeftOut what="That text" />)}
        <SituationNote entry={entry} />
        {first}
        {later.map((group, index) => (
          <Slab key={index} lines={2 * group.length}>
            {group}
          </Slab>
        ))}
        {failure && <FailureView failure={failure} author={author} />}
        <Changes entry={entry} />
      </div>
      {streaming && chat.usable.value ? <LiveFooter entry={entry} /> : <Footer entry={entry} />}
    </>
  );
}

function FailureView({ failure: { kind, message, detail }, author }: { failure: Failure; author: string }) {
  // The card above the input mends these two.
  if (kind === "sign_in") return <p class="dim">{author} needs you to sign in before it can answer.</p>;
  if (kind === "not_installed") return <p class="dim">{author} has to be installed before it can answer.</p>;
  return (
    <div class="card reply-failure">
      <p class="plain" dir="auto">
        {message}
      </p>
      {detail && <Code text={detail} class="wrapped bounded" />}
    </div>
  );
}
