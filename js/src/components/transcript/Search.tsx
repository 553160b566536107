import type { Signal } from "@preact/signals";
import { ChevronDown, ChevronUp, Search as SearchIcon, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../format";
import { composing } from "../../hosts/keys";
import { useChat } from "../../state/chat";
import type { Hits } from "../../wire";
import { IconButton } from "../IconButton";
import { type Found, rangesOf } from "./found";
import type { Scroller } from "./scroller";

const PAUSE_MS = 180;
const HIGHLIGHT = "notebook-chat-found";
/** Heights are guesses until they have been laid out, so the hit is centred over several frames. */
const SETTLING_FRAMES = 6;

interface Props {
  found: Signal<Found | null>;
  scroller: Scroller;
  onClose(): void;
}

export function Search({ found, scroller, onClose }: Props) {
  const chat = useChat();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [result, setResult] = useState<(Hits & { query: string; index: number }) | null>(null);
  const [problem, setProblem] = useState("");
  const query = typed.trim();
  const hit = result?.hits[result.index];
  const fail = (error: Error) => setProblem(error.message);

  useLayoutEffect(() => input.current?.focus({ preventScroll: true }), []);

  useEffect(() => {
    let current = true;
    setProblem("");
    if (!query) return setResult(null);
    const ask = () => chat.request("search", { query });
    const timer = setTimeout(
      () => ask().then((hits) => current && setResult({ ...hits, query, index: 0 }), fail),
      PAUSE_MS,
    );
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [query]);

  useEffect(() => {
    if (!result || !hit) return;
    const leaving = new AbortController();
    const { transcript } = chat;
    const holds = (entries?: { id: string }[]) => entries?.some(({ id }) => id === hit.message);
    const show = async () => {
      scroller.following.value = false;
      if (holds(transcript.entries.peek())) transcript.excerpt.value = null;
      else if (!holds(transcript.excerpt.peek()?.entries)) {
        await transcript.load(chat.request("around", { message: hit.message }));
      }
      if (leaving.signal.aborted) return;
      found.value = { message: hit.message, query: result.query };
      await reveal(scroller, found.value, leaving.signal);
    };
    show().catch(fail);
    return () => {
      leaving.abort();
      found.value = null;
      CSS.highlights?.delete(HIGHLIGHT);
    };
  }, [result]);

  const step = (by: number) =>
    result && hit && setResult({ ...result, index: (result.index + by + result.hits.length) % result.hits.length });

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    const by = { Enter: event.shiftKey ? -1 : 1, ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Escape") onClose();
    else if (by && event.target === input.current) step(by);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <search class="search row" onKeyDown={onKeyDown}>
      <SearchIcon size={14} />
      <input
        ref={input}
        class="grow"
        type="search"
        aria-label="Search messages"
        placeholder="Search all messages"
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      <output class="dim">{problem || (result && tally(result))}</output>
      <IconButton icon={ChevronUp} label="Older match" disabled={!hit} onClick={() => step(1)} />
      <IconButton icon={ChevronDown} label="Newer match" disabled={!hit} onClick={() => step(-1)} />
      <IconButton icon={X} label="Close search" onClick={onClose} />
    </search>
  );
}

function tally({ hits, total, index }: Hits & { index: number }): string {
  if (!total) return "No matches";
  const position = `${index + 1} of ${hits.length}`;
  return total > hits.length ? `${position} (newest of ${count(total)})` : position;
}

async function reveal(scroller: Scroller, { message, query }: Found, leaving: AbortSignal): Promise<void> {
  for (let frame = 0; frame < SETTLING_FRAMES; frame++) {
    await new Promise(requestAnimationFrame);
    const article = scroller.log.querySelector(`[data-message="${CSS.escape(message)}"]`);
    if (leaving.aborted || !article) return;
    if (article.querySelector("[aria-busy]")) {
      frame = 0;
      continue;
    }
    const ranges = rangesOf(query, article);
    const stretch = article.querySelector("[data-found]"); // the hit may be only in its source
    const first = ranges.find(({ startContainer }) => !stretch || stretch.contains(startContainer));
    const box = first?.startContainer.parentElement?.closest(".bounded");
    if (first && box) box.scrollTop += first.getBoundingClientRect().top - box.getBoundingClientRect().top - 40;
    scroller.centre((first ?? stretch ?? article).getBoundingClientRect());
    CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges));
  }
}
