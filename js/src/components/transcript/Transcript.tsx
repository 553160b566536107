import { useSignal, useSignalEffect } from "@preact/signals";
import { ArrowDown } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import { useView } from "../../state/view";
import { type Found, FoundContext } from "./found";
import { Search } from "./Search";
import { Scroller } from "./scroller";
import { useTurns } from "./Turns";
import "./transcript.css";

interface Props {
  /** Shown in place of the messages while there are none. */
  empty: ComponentChildren;
  searching: boolean;
  onCloseSearch(): void;
}

/** Fills the space that its flex column leaves, and scrolls. */
export function Transcript({ empty, searching, onCloseSearch }: Props) {
  const chat = useChat();
  const { transcript } = chat;
  const log = useRef<HTMLDivElement>(null);
  const found = useSignal<Found | null>(null);
  const scroller = useMemo(() => new Scroller(() => !transcript.excerpt.peek()), [transcript]);
  useView().scroller = scroller;
  const latest = transcript.entries.value;
  const excerpt = transcript.excerpt.value;
  const { entries, older } = excerpt ?? { entries: latest, older: transcript.older.value };
  const [first, last, newest] = [entries[0], entries.at(-1), latest.at(-1)];

  const rows = useTurns(entries);

  function jump() {
    transcript.excerpt.value = null;
    scroller.follow();
  }

  useLayoutEffect(() => scroller.attach(log.current as HTMLElement), [scroller]);
  useSignalEffect(() => {
    if (!scroller.following.value) transcript.readingBack.add(scroller);
    return () => void transcript.readingBack.delete(scroller);
  });
  useLayoutEffect(() => scroller.returnToPlace(), [first]);

  // What you have just sent is what you want to see, and a new conversation starts at its end.
  const known = useRef(newest);
  useLayoutEffect(() => {
    const position = latest.findLastIndex(({ id }) => id === known.current?.id);
    const mine = ({ heading }: Entry) => heading.peek().author_id === chat.connection.me.peek()?.id;
    if (position < 0 || latest.slice(position + 1).some(mine)) jump();
    known.current = newest;
  }, [newest]);

  async function loadOlder(before: string) {
    const page = chat.request("older", { before });
    await transcript.load(page.finally(() => scroller.markPlace()));
  }

  return (
    <div class="transcript">
      {searching && <Search found={found} scroller={scroller} onClose={onCloseSearch} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="log" role="log" aria-live="off" aria-label="Conversation" tabIndex={0} ref={log}>
        <div class={first ? "turns" : "turns none"}>
          {first && older > 0 && (
            <More key={`before ${first.id}`} label="Earlier messages" load={() => loadOlder(first.id)} />
          )}
          {!first && empty}
          <FoundContext.Provider value={found}>{rows}</FoundContext.Provider>
          {excerpt && last && (
            <More
              key={`after ${last.id}`}
              label="Later messages"
              load={() => transcript.load(chat.request("around", { message: last.id }))}
            />
          )}
        </div>
      </div>
      <JumpButton scroller={scroller} shown={Boolean(first)} onClick={jump} />
    </div>
  );
}

function JumpButton({ scroller, shown, onClick }: { scroller: Scroller; shown: boolean; onClick(): void }) {
  const waiting = useChat().waiting.value;
  if (!shown || scroller.following.value) return null;
  return (
    <button type="button" class={`jump${waiting ? " waiting" : ""}`} onClick={onClick}>
      <ArrowDown size={14} />
      {waiting ? `${waiting} needs you` : "Jump to latest"}
    </button>
  );
}

/** Loads a page as it comes near the screen. */
function More({ label, load }: { label: string; load(): Promise<void> }) {
  const button = useRef<HTMLButtonElement>(null);
  const state = useSignal({ loading: false, problem: "" });
  async function start() {
    if (state.peek().loading) return;
    state.value = { loading: true, problem: "" };
    const problem = await load().catch((error: Error) => error.message);
    state.value = { loading: false, problem: problem ?? "" };
  }
  useEffect(() => {
    const element = button.current as HTMLElement;
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && start(), {
      root: element.closest(".log"),
      rootMargin: "300px",
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <button type="button" class="action more" ref={button} onClick={start}>
      {state.value.loading ? "Loading…" : state.value.problem || label}
    </button>
  );
}
