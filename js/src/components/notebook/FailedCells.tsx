/** Offers to fix or explain an error: under its cell, or else in a note above the input. */

import { signal, useSignal } from "@preact/signals";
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
  void view.show().then(() => (view.draft.choosing.value = true));
}

function Offer({ id }: { id: string }) {
  const chat = useChat();
  const view = useView();
  const persona = addressee(view);
  const last = useSignal<{ words: string; state: "sending" | "sent" | "refused"; button?: string } | null>(null);
  const { words, state, button } = last.value ?? {};

  // What was asked can be asked again once the chat has finished with it.
  const busy = chat.state.busy.value;
  useLayoutEffect(() => {
    if (!busy && last.value?.state === "sent") last.value = { ...last.value, button: undefined };
  }, [busy]);

  const offer = (label: string, explain: boolean) => {
    const spent = button === `${persona} ${explain}`;
    function click({ detail }: MouseEvent) {
      const panel = view.panel.peek();
      if (spent || detail > 1 || view.justDecided.peek() || !panel) return;
      view.decided();
      const button = `${persona} ${explain}`;
      const asking = ask(chat, view, seenCell(panel, id, "text"), explain);
      if (asking) last.value = { words: `Sending to ${persona}…`, state: "sending", button };
      asking?.then(
        () => (last.value = { words: `Sent to ${persona}.`, state: "sent", button }),
        ({ message }: Error) => (last.value = { words: `Not sent. ${message}`, state: "refused" }),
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
      <span class="dim" role="status" data-state={state}>
        {words}
      </span>
      {state && (
        <button type="button" class="link" onClick={() => view.show().then(() => view.draft.focus())}>
          Go to the chat
        </button>
      )}
    </>
  );
}
