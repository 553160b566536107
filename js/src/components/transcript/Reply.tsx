import { useState } from "preact/hooks";
import { Code } from "../../markdown/Code";
import type { Entry } from "../../state/transcript";
import type { Failure } from "../../wire";
import { Avatar } from "../Avatar";
import { Footer, LiveFooter } from "./Footer";
import { PartView } from "./PartView";
import { Time } from "./Time";

export function Reply({ entry }: { entry: Entry }) {
  const { author, created, shared, streaming, failure } = entry.heading.value;
  const [showShared, setShowShared] = useState(false);
  const parts = entry.parts.value;
  return (
    <>
      <header class="row">
        <Avatar name={author} />
        <bdi class="author clip">{author}</bdi>
        <span class="dim clip">
          <Time seconds={created} />
          {shared && " · "}
          {shared && (
            <button type="button" data-unfolds aria-expanded={showShared} onClick={() => setShowShared(!showShared)}>
              read {shared.count} earlier message{shared.count === 1 ? "" : "s"}
            </button>
          )}
        </span>
      </header>
      <div class="reply-body">
        {shared && showShared && <Code text={shared.text} class="card wrapped bounded" />}
        {parts.map((part, index) => (
          <PartView key={index} part={part} entry={entry} live={streaming && index === parts.length - 1} />
        ))}
        {failure && <FailureView failure={failure} author={author} />}
      </div>
      {streaming ? <LiveFooter entry={entry} /> : <Footer entry={entry} />}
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
