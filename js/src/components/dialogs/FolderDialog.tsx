import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { Folder } from "../../wire";
import { FolderFiles } from "../setup/FolderFiles";
import { Dialog, useAttempt } from "./Dialog";

function standing(persona: string, { files, trusted, from_code }: Folder): string {
  if (!files.length) return `has no settings for ${persona}.`;
  if (trusted === null) return `has settings for ${persona}. You are asked about them when it starts.`;
  const decided = trusted ? `is trusted: ${persona} loads` : `is not trusted: ${persona} does not load`;
  return `${decided} these settings.${from_code ? " The chat's trust_folder= decides that." : ""}`;
}

export function FolderDialog({ persona }: { persona: string }) {
  const chat = useChat();
  const [problem, attempt] = useAttempt();
  const [folder, setFolder] = useState<Folder | null>(null);
  const describe = () => attempt(chat.request("describe_folder", { persona }), setFolder);
  useEffect(() => void describe(), []);
  return (
    <Dialog title="Folder settings" problem={problem}>
      {folder && (
        <p class="dim plain">
          <bdi>{folder.path}</bdi> {standing(persona, folder)}
        </p>
      )}
      {folder && folder.files.length > 0 && <FolderFiles files={folder.files} />}
      {folder && folder.files.length > 0 && folder.trusted !== null && !folder.from_code && (
        <div class="sheet-buttons">
          <button
            type="button"
            class="button"
            onClick={() => attempt(chat.request("revoke_trust", { persona }), describe)}
          >
            {folder.trusted ? "Revoke" : "Ask again"}
          </button>
        </div>
      )}
    </Dialog>
  );
}
