import {
  Download,
  Ellipsis,
  EyeOff,
  History,
  ListPlus,
  Pencil,
  Settings,
  ShieldCheck,
  SquarePen,
  Trash2,
  Undo2,
  Upload,
  Wallet,
} from "lucide-preact";
import { count, dollars, megabytes, wording } from "../../format";
import { type Chat, useChat } from "../../state/chat";
import { connected } from "../../state/draft";
import { useView } from "../../state/view";
import { checkSize, chooseFiles } from "../composer/files";
import { BudgetDialog } from "../dialogs/BudgetDialog";
import { CopiesDialog } from "../dialogs/CopiesDialog";
import { DeleteDialog } from "../dialogs/DeleteDialog";
import { ExportDialog } from "../dialogs/ExportDialog";
import { GrantsDialog } from "../dialogs/GrantsDialog";
import { HistoryDialog } from "../dialogs/HistoryDialog";
import { KeepDialog } from "../dialogs/KeepDialog";
import { SettingsDialog } from "../dialogs/SettingsDialog";
import { Menu, type MenuItem } from "../Menu";

const PIECE_BYTES = 1_000_000;

export function ChatMenu() {
  const chat = useChat();
  const { open, renaming, draft } = useView();
  const { budget, save, grants, undo_bytes, loose } = chat.state;
  const unmade = Object.values(loose.value).flat().length;
  const items: MenuItem[] = [
    {
      label: "New chat",
      icon: <SquarePen />,
      onSelect: () => {
        void chat.act("new_chat", {});
        draft.focus();
      },
    },
    { label: "Rename", icon: <Pencil />, onSelect: () => (renaming.value = true) },
    { label: "History", icon: <History />, onSelect: () => open(<HistoryDialog />) },
    { label: "Export", icon: <Download />, divided: true, onSelect: () => open(<ExportDialog />) },
    {
      label: "Import",
      icon: <Upload />,
      onSelect: () => chooseFiles({ accept: ".json" }, ([file]) => file && importFile(chat, file)),
    },
    {
      label: "Keep out of the notebook",
      icon: <EyeOff />,
      checked: save.value !== "notebook",
      disabled: save.value === "off",
      onSelect: () => chat.act("set_save", { save: save.value === "local" ? "notebook" : "local" }),
    },
    {
      label: "Budget",
      icon: <Wallet />,
      note: budget.value === null ? undefined : dollars(budget.value),
      divided: true,
      onSelect: () => open(<BudgetDialog />),
    },
    {
      label: wording.always,
      icon: <ShieldCheck />,
      note: grants.value.length ? `${grants.value.length}` : undefined,
      onSelect: () => open(<GrantsDialog />),
    },
    {
      label: "Keep all as cells",
      icon: <ListPlus />,
      note: unmade ? count(unmade) : undefined,
      disabled: !unmade,
      onSelect: () => open(<KeepDialog />),
    },
    {
      label: "Clear Undo backups",
      icon: <Undo2 />,
      note: undo_bytes.value ? `≤ ${megabytes(undo_bytes.value)}` : undefined,
      disabled: !undo_bytes.value,
      onSelect: () => open(<CopiesDialog />),
    },
    { label: "Settings", icon: <Settings />, onSelect: () => open(<SettingsDialog />) },
    { label: "Delete", icon: <Trash2 />, danger: true, divided: true, onSelect: () => open(<DeleteDialog />) },
  ];
  return <Menu label="Chat menu" trigger={<Ellipsis />} items={items} />;
}

/** In pieces, each far below what the connection takes. */
async function importFile(chat: Chat, file: File): Promise<void> {
  chat.problem.value = null;
  try {
    await connected(chat);
    checkSize(file, chat.state.limits.peek().import_bytes, "Choose a chat that was exported as JSON.");
    const decoder = new TextDecoder();
    for (let start = 0, last = false; !last; start += PIECE_BYTES) {
      last = start + PIECE_BYTES >= file.size;
      const text = decoder.decode(await file.slice(start, start + PIECE_BYTES).arrayBuffer(), { stream: !last });
      await chat.request("import", { text, first: start === 0, last });
    }
  } catch (error) {
    chat.problem.value = (error as Error).message;
  }
}
