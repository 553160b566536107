import { Download, Trash2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { dotted, plural } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { History, HistoryEntry } from "../../wire";
import { Decide } from "../Decide";
import { IconButton } from "../IconButton";
import { Note } from "../Note";
import { Dialog, useAttempt } from "./Dialog";
import { ExportDialog } from "./ExportDialog";

const SOURCES: [HistoryEntry["source"], string][] = [
  ["chat", "Earlier in this chat"],
  ["cell", "In other cells"],
  ["unclaimed", "No longer in a cell"],
  ["agent", "Agents' own sessions in this folder"],
  ["elsewhere", "In other notebooks"],
];
const FILTER_FROM = 8;
const SEARCH_AFTER_MS = 200;

export function HistoryDialog() {
  const chat = useChat();
  const { open, closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [listings, setListings] = useState<History[]>([]);
  const [everywhere, setEverywhere] = useState(false);
  const [found, setFound] = useState<History | null>(null);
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

  useEffect(() => {
    if (!everywhere) return;
    let wanted = true;
    const search = () => attempt(chat.request("search_history", { query }), (result) => wanted && setFound(result));
    const timer = setTimeout(search, query ? SEARCH_AFTER_MS : 0);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [everywhere, query]);

  const sources = everywhere ? (found ? [found] : []) : listings;
  const entries = sources.flatMap((listing) => listing.entries).filter(({ id }) => !deleted.includes(id));
  const shown = entries.filter(({ title }) => everywhere || title.toLowerCase().includes(query.trim().toLowerCase()));
  const steps = everywhere ? ["Searching…"] : ["Reading…", "Asking the agents for their sessions…"];
  const waiting = !problem && steps[sources.length];
  const nothing = everywhere ? "No other notebook has a conversation." : "There are no other conversations yet.";
  const searching = everywhere ? "Search titles and messages" : "Search titles";
  return (
    <Dialog title="History" problem={problem} wide>
      {chat.state.save.value !== "off" && (
        <div class="sheet-scopes">
          {["This notebook", "Other notebooks"].map((scope, others) => (
            <button
              key={scope}
              type="button"
              aria-pressed={everywhere === Boolean(others)}
              onClick={() => setEverywhere(Boolean(others))}
            >
              {scope}
            </button>
          ))}
        </div>
      )}
      {(everywhere || entries.length >= FILTER_FROM || query) && (
        <input
          type="search"
          class="field"
          placeholder={searching}
          aria-label={searching}
          onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        />
      )}
      {SOURCES.map(([source, heading]) => {
        const group = shown.filter((entry) => entry.source === source);
        if (!group.length) return null;
        return (
          <section key={source} class="sheet-list" aria-label={heading}>
            {!everywhere && <h3>{heading}</h3>}
            {group.map((entry) => (
              <Row
                key={entry.id}
                entry={entry}
                onOpen={() => attempt(chat.request("open_history", { entry: entry.id }), closeDialog)}
                onExport={() => open(<ExportDialog entry={entry.id} />)}
                onDelete={() =>
                  attempt(chat.request("delete", { entry: entry.id, seen: null }), () =>
                    setDeleted((ids) => [...ids, entry.id]),
                  )
                }
              />
            ))}
          </section>
        );
      })}
      {[...new Set(sources.flatMap(({ problems }) => problems))].map((text) => (
        <Note key={text} level="warning">
          {text}
        </Note>
      ))}
      {(waiting || !shown.length) && (
        <p class="dim" role="status">
          {waiting || (query ? "Nothing matches." : nothing)}
        </p>
      )}
    </Dialog>
  );
}

interface RowProps {
  entry: HistoryEntry;
  onOpen(): void;
  onExport(): void;
  onDelete(): void;
}

function Row({ entry, onOpen, onExport, onDelete }: RowProps) {
  const [confirming, setConfirming] = useState(false);
  const title = entry.title || "Untitled";
  const notebook = entry.notebook?.split(/[/\\]/).at(-1);
  const facts = dotted(
    entry.persona,
    notebook && (entry.notebook_gone ? `${notebook} (gone)` : notebook),
    entry.in_use && (notebook ? "Open now" : "Open in another cell"),
    entry.updated && new Date(entry.updated * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    entry.messages && plural(entry.messages, "message"),
  );
  return (
    <div class="row history-row">
      <button
        type="button"
        class="entry grow"
        aria-label={title}
        aria-description={facts}
        title={entry.notebook ?? undefined}
        onClick={onOpen}
      >
        <span class="entry-text">
          <bdi class="clip">{title}</bdi>
          <span class="dim">{facts}</span>
        </span>
      </button>
      {entry.deletable && (
        <IconButton
          icon={Trash2}
          label={`Delete ${title}`}
          pressed={confirming}
          onClick={() => setConfirming(!confirming)}
        />
      )}
      {entry.source !== "agent" && <IconButton icon={Download} label={`Export ${title}`} onClick={onExport} />}
      {confirming && (
        <div class="sheet-buttons">
          <Decide class="button danger" onClick={onDelete}>
            Delete permanently
          </Decide>
        </div>
      )}
    </div>
  );
}
