import { Trash2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { dotted, plural } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { History, HistoryEntry } from "../../wire";
import { Decide } from "../Decide";
import { IconButton } from "../IconButton";
import { Note } from "../Note";
import { Dialog, useAttempt } from "./Dialog";

const SOURCES: [HistoryEntry["source"], string][] = [
  ["chat", "Earlier in this chat"],
  ["unclaimed", "From cells that are gone"],
  ["agent", "Agents' own sessions in this folder"],
];
const FILTER_FROM = 8;

export function HistoryDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [listings, setListings] = useState<History[]>([]);
  const [deleted, setDeleted] = useState<string[]>([]);
  const [query, setQuery] = useState("");

  useEffect(() => {
    // Our own come first, since the agents may have to start.
    async function list() {
      const own = await chat.request("list_history", { agents: false });
      setListings([own]);
      setListings([own, await chat.request("list_history", { agents: true })]);
    }
    void attempt(list());
  }, []);

  const entries = listings.flatMap((listing) => listing.entries).filter(({ id }) => !deleted.includes(id));
  const shown = entries.filter(({ title }) => title.toLowerCase().includes(query.trim().toLowerCase()));
  const waiting = !problem && ["Reading…", "Asking the agents for their sessions…"][listings.length];
  return (
    <Dialog title="History" problem={problem} wide>
      {(entries.length >= FILTER_FROM || query) && (
        <input
          type="search"
          class="field"
          placeholder="Search titles"
          aria-label="Search titles"
          onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        />
      )}
      {SOURCES.map(([source, heading]) => {
        const group = shown.filter((entry) => entry.source === source);
        if (!group.length) return null;
        return (
          <section key={source} class="sheet-list" aria-label={heading}>
            <h3>{heading}</h3>
            {group.map((entry) => (
              <Row
                key={entry.id}
                entry={entry}
                onOpen={() => attempt(chat.request("open_history", { entry: entry.id }), closeDialog)}
                onDelete={() =>
                  attempt(chat.request("delete", { entry: entry.id }), () => setDeleted((ids) => [...ids, entry.id]))
                }
              />
            ))}
          </section>
        );
      })}
      {[...new Set(listings.flatMap(({ problems }) => problems))].map((text) => (
        <Note key={text} level="warning">
          {text}
        </Note>
      ))}
      {(waiting || !shown.length) && (
        <p class="dim" role="status">
          {waiting || (query ? "Nothing matches." : "There are no other conversations yet.")}
        </p>
      )}
    </Dialog>
  );
}

function Row({ entry, onOpen, onDelete }: { entry: HistoryEntry; onOpen(): void; onDelete(): void }) {
  const [confirming, setConfirming] = useState(false);
  const title = entry.title || "Untitled";
  const facts = dotted(
    entry.persona,
    entry.updated && new Date(entry.updated * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    entry.messages && plural(entry.messages, "message"),
  );
  return (
    <div class="row">
      <button type="button" class="entry grow" aria-label={title} aria-description={facts} onClick={onOpen}>
        <span class="entry-text">
          <bdi class="clip">{title}</bdi>
          <span class="dim clip">{facts}</span>
        </span>
      </button>
      {confirming && (
        <Decide class="button danger" onClick={onDelete}>
          Delete for good
        </Decide>
      )}
      {entry.deletable && (
        <IconButton
          icon={Trash2}
          label={`Delete ${title}`}
          pressed={confirming}
          onClick={() => setConfirming(!confirming)}
        />
      )}
    </div>
  );
}
