import { useState } from "preact/hooks";
import { plural, wording } from "../../format";
import { Action } from "../../markdown/Action";
import { Code } from "../../markdown/Code";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import type { Failure } from "../../wire";
import { Avatar } from "../Avatar";
import { Changes } from "../changes/ChangeCard";
import { Footer, LiveFooter } from "./Footer";
import { LeftOut } from "./LeftOut";
import { useParts } from "./Parts";
import { SituationNote } from "./SituationNote";
import { Time } from "./Time";

export function Reply({ entry }: { entry: Entry }) {
  const chat = useChat();
  const { author, created, shared, streaming, failure, unprompted } = entry.heading.value;
  const [showShared, setShowShared] = useState(false);
  const [parts, busy] = useParts(entry);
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
      <div class="reply-body" aria-busy={busy}>
        {shared &&
          showShared &&
          (shared.text ? <Code text={shared.text} class="card wrapped bounded" /> : <LeftOut what="That text" />)}
        <SituationNote entry={entry} />
        {parts}
        {failure && <FailureView failure={failure} author={author} />}
        <Changes entry={entry} />
        {streaming && <Allowance message={entry.id} author={author} />}
      </div>
      {streaming && chat.usable.value ? <LiveFooter entry={entry} /> : <Footer entry={entry} />}
    </>
  );
}

function Allowance({ message, author }: { message: string; author: string }) {
  const chat = useChat();
  const allowed = chat.usable.value && chat.state.allowances.value[message];
  if (!allowed) return null;
  return (
    <p class="caution allowance">
      <span>
        {author} may {allowed} unasked for this turn
      </span>
      <Action run={() => chat.act("end_allowance", { message })}>Ask again</Action>
    </p>
  );
}

function FailureView({ failure: { kind, message, detail }, author }: { failure: Failure; author: string }) {
  // The card above the input fixes these two.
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
