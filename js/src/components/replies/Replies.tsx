import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import { watchNews } from "../../state/news";
import type { Entry } from "../../state/transcript";
import { isSeenUnderCell, runningCells } from "../../state/under-cell";
import { useView } from "../../state/view";
import { Trouble } from "../composer/Notes";
import { Plans } from "../composer/Plans";
import { guideFocus, isStopKey } from "../focus";
import { Note } from "../Note";
import { LinkCard } from "../setup/LinkCard";
import { SetupCard } from "../setup/SetupCard";
import { TrustCard } from "../setup/TrustCard";
import { rows } from "../transcript/Turns";
import "./replies.css";

interface Props {
  entries: Entry[];
  onEscape?(): void;
  children: ComponentChildren;
}

function Replies({ entries, onEscape, children }: Props) {
  const view = useView();
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = log.current as HTMLElement;
    const stops = [view.startUnderCell(), guideFocus(element, () => element)];
    let cell: HTMLElement | null = null;
    const noteFocus = () => (cell = element.matches(":focus-within") ? view.el.closest(".jp-Cell") : null);
    element.addEventListener("focusin", noteFocus);
    element.addEventListener("focusout", () => setTimeout(noteFocus)); // removal reports itself as a loss of focus
    return () => {
      for (const stop of stops) stop();
      cell?.focus({ preventScroll: true }); // or the keyboard would be left with nobody
    };
  }, []);
  return (
    <div class="chat replies" data-theme={view.theme}>
      <div
        ref={log}
        class="log"
        role="log"
        aria-live="off"
        aria-label="Replies to this cell"
        tabIndex={-1}
        onKeyDown={(event) => isStopKey(event) && onEscape?.()}
      >
        {rows(entries, false)}
        <div class="tray">{children}</div>
      </div>
    </div>
  );
}

export function Finished({ ids }: { ids: string[] }) {
  const { transcript, problem } = useChat();
  const { el } = useView();
  // The chat's refusals are shown only where the person has just acted.
  const acted = useSignal(false);
  useLayoutEffect(() => {
    const note = (event: Event) => (acted.value = event.composedPath().includes(el));
    addEventListener("click", note, true);
    return () => removeEventListener("click", note, true);
  }, []);
  return (
    <Replies entries={transcript.entries.value.filter(({ id }) => ids.includes(id))}>
      {acted.value && problem.value && <Trouble />}
    </Replies>
  );
}

export function Running({ question }: { question: string }) {
  const chat = useChat();
  const { el } = useView();
  const said = useSignal("");
  // A rejection's reason may follow the question as a message of its own.
  const asked = (id?: string | null) => id === question || chat.state.under_cell.value.includes(id ?? "");
  useLayoutEffect(() => {
    runningCells.set(el, asked);
    const stop = watchNews(chat.transcript, (news) => {
      if (isSeenUnderCell(news)) said.value = `${news.headline}. ${news.detail}`;
    });
    return () => {
      stop();
      runningCells.delete(el);
    };
  }, []);

  const all = chat.transcript.entries.value;
  const own = all.filter(({ heading }) => asked(heading.peek().reply_to));
  const ahead = chat.state.queue.value.find(({ id }) => id === question)?.to;
  // The turn that this one waits behind may itself wait for the person, in a chat that is out of sight.
  const asking = chat.state.personas.value.filter(
    ({ name, status }) => ahead?.includes(name) && status === "needs_you",
  );
  const blocking = all.filter(
    ({ heading }) => heading.value.streaming && asking.some(({ name }) => name === heading.peek().author),
  );
  const newest = new Map(own.map(({ heading: { value } }) => [value.author, value.failure?.kind]));
  const unready = [...newest].flatMap(([name, kind]) => (kind === "sign_in" || kind === "not_installed" ? name : []));
  const stop = () => void chat.act("stop", { persona: null });
  const usable = chat.usable.value;
  const waitsFor = ahead
    ? `Queued until ${ahead.join(" and ")} ${ahead.length > 1 ? "have" : "has"} answered an earlier message.`
    : unready.length > 0 && `This cell continues once ${unready.join(" and ")} can answer.`;
  return (
    <Replies entries={[...blocking, ...own]} onEscape={stop}>
      {chat.model.get("_last_words") == null && <Trouble />}
      {usable && <TrustCard />}
      <LinkCard />
      {usable && unready.map((name) => <SetupCard key={name} persona={name} />)}
      {usable && waitsFor && (
        <Note level="info" actions={[["Stop waiting", stop]]}>
          {waitsFor}
        </Note>
      )}
      {usable && !ahead && !own.length && <span class="dim">Sending…</span>}
      {usable && <Plans />}
      <span class="unseen" aria-live="polite">
        {said}
      </span>
    </Replies>
  );
}
