import { download } from "../../hosts/files";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Export } from "../../wire";
import { Dialog, useAttempt } from "./Dialog";

const FORMATS: [Export["format"], name: string, use: string][] = [
  ["md", "Markdown", "For a report or an issue"],
  ["html", "HTML", "One page that opens in any browser"],
  ["json", "JSON", "Everything, and it can be imported again"],
  ["ipynb", "Notebook", "Code blocks become cells"],
];

export function ExportDialog({ entry = null }: { entry?: string | null }) {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  return (
    <Dialog title="Export" problem={problem}>
      <div class="sheet-list">
        {FORMATS.map(([format, name, use]) => (
          <button
            key={format}
            type="button"
            class="entry"
            aria-label={name}
            aria-description={use}
            onClick={() =>
              attempt(
                chat
                  .request("export", { format, entry })
                  .then(({ name, mime, text }) => download(name, new Blob([text], { type: mime }))),
                closeDialog,
              )
            }
          >
            <span class="entry-text">
              {name}
              <span class="dim">{use}</span>
            </span>
            <span class="tag">.{format}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
