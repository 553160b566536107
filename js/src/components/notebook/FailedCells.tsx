/** Offers to fix or explain an error: under its cell, or else in a note above the input. */

import { signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";
import { watchFailures } from "../../hosts/failures";
import { openDocument } from "../../hosts/model";
import { seenCell } from "../../hosts/reading";
import { type Chat, useChat } from "../../state/chat";
import { useView, type View } from "../../state/view";
import { Note } from "../Note";
import { UnderCells } from "./UnderCells";

/** A notebook is here once for each view that makes the offers under its cells. */
const covered = signal<unknown[]>([]);

export function FailedCells() {
  const chat = useChat();
  const view = useView();
  const [ids, setIds] = useState<string[]>([]);
  const panel = view.foremost.value && chat.takesValues.value ? view.panel.value : null;
  useLayoutEffect(() => {
    if (!panel) return;
    const stop = watchFailures(panel, setIds);
    covered.value = [...covered.peek(), panel.context];
    return () => {
      stop();
      covered.value = covered.peek().toSpliced(covered.peek().indexOf(panel.context), 1);
    };
  }, [panel]);
  if (panel) return <UnderCells rows={new Map(ids.map((id) => [id, <Offer key={id} id={id} />]))} />;

  const error = chat.state.last_error.value;
  if (!error || covered.value.includes(openDocument(chat.model))) return null;
  const fix = () => ask(chat, view, null, false)?.catch((refusal: Error) => (chat.problem.value = refusal.message));
  return (
    <Note level="warning" actions={[["Fix this error", fix]]} onDismiss={() => chat.act("dismiss_error", {})}>
      <div class="clip" title={error}>
        {error}
      </div>
    </Note>
  );
}

function addressee({ draft: { address } }: View): string | null {
  return address.active.value ?? address.chosen.value;
}

/** With nobody to ask, it opens the list of personas instead. */
function ask(chat: Chat, view: View, cell: ReturnType<typeof seenCell> | null, explain: boolean) {
  const persona = addressee(view);
  if (persona) return chat.request("fix_error", { persona, cell, explain });
  void view.show(() => (view.draft.choosing.value = true));
}

/** A click. The kernel answers it with a message's id, or refuses. */
interface Asked {
  persona: string;
  explain: boolean;
  message?: string;
  refusal?: string;
}

/** What has become of it. While it is `pending`, the same is not asked again. */
function progress({ state, transcript }: Chat, { persona, message, refusal }: Asked) {
  if (refusal) return { words: `Not sent. ${refusal}`, pending: false };
  if (!message) return { words: `Sending to ${persona}…`, pending: true };
  const queued = state.queue.value.find(({ id }) => id === message);
  if (queued) return { words: queued.held ? "Held in the chat's queue." : `Queued for ${persona}.`, pending: true };
  const said = transcript.entries.value.filter(({ heading }) => heading.peek().role === "person");
  if (!said.some(({ id }) => id === message)) return null; // it was dropped, or its conversation was left
  return { words: `Sent to ${persona}.`, pending: state.busy.value && said.at(-1)?.id === message };
}

function Offer({ id }: { id: string }) {
  const chat = useChat();
  const view = useView();
  const persona = addressee(view);
  const [asked, setAsked] = useState<Asked>();
  const { words, pending } = (asked && progress(chat, asked)) ?? {};

  const offer = (label: string, explain: boolean) => {
    const spent = pending && asked?.persona === persona && asked.explain === explain;
    function click({ detail }: MouseEvent) {
      const panel = view.panel.peek();
      if (spent || detail > 1 || view.justDecided.peek() || !panel) return;
      view.decided();
      const asking = ask(chat, view, seenCell(panel, id, "text"), explain);
      if (!asking || !persona) return;
      setAsked({ persona, explain });
      asking.then(
        ({ message }) => setAsked({ persona, explain, message }),
        (error: Error) => setAsked({ persona, explain, refusal: error.message }),
      );
    }
    return (
      <button type="button" class="button" aria-disabled={spent || undefined} onClick={click}>
        {label}
      </button>
    );
  };

  return (
    <>
      {offer(persona ? `Fix with ${persona}` : "Fix with…", false)}
      {offer("Explain", true)}
      <span class="dim" role="status" data-refused={Boolean(asked?.refusal)}>
        {words}
      </span>
      {words && (
        <button type="button" class="link" onClick={() => view.show(() => view.draft.focus())}>
          Go to the chat
        </button>
      )}
    </>
  );
}
