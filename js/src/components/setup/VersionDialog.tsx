import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { AgentVersions } from "../../wire";
import { Dialog, useAttempt } from "../dialogs/Dialog";

/** Shows what this machine knows at once, and then what the registry says. */
export function VersionDialog({ persona }: { persona: string }) {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [known, setKnown] = useState<AgentVersions | null>(null);
  const [news, setNews] = useState("Looking for a newer version…");
  const describe = (ask_registry: boolean) =>
    chat.request("describe_versions", { persona, ask_registry }).then(setKnown);
  useEffect(() => {
    void attempt(describe(false), () =>
      describe(true).then(
        () => setNews(""),
        (error: Error) => setNews(error.message.split("\n")[0] ?? ""),
      ),
    );
  }, []);

  const row = (version: string, standing: string, action?: string) => (
    <div class="setup-line setup-version">
      <span class="grow">
        <b>{version}</b> <span class="dim">{standing}</span>
      </span>
      {action ? (
        <button
          type="button"
          class={version === known?.tested ? "button primary" : "button"}
          aria-label={`${action}: ${version}`}
          onClick={() => attempt(chat.request("install_version", { persona, version }), closeDialog)}
        >
          {action}
        </button>
      ) : (
        <span class="tag">In use</span>
      )}
    </div>
  );
  const { installed, tested, newer, own, outdated } = known ?? {};
  const toTested = !installed ? "Install" : outdated ? "Update" : "Go back";
  return (
    <Dialog title={`${persona}'s version`} problem={problem}>
      <p class="dim">
        {own ? `Your own ${own} is in use. A version installed here takes its place in chats.` : known?.package}
      </p>
      {installed && installed !== tested && row(installed, outdated ? "older" : "not tested")}
      {tested && row(tested, "tested", installed === tested ? undefined : toTested)}
      {newer && row(newer, "newer, not tested", "Install")}
      <p class="dim" role="status">
        {news || (!newer && "There is no newer version.")}
      </p>
    </Dialog>
  );
}
