import { AtSign, Braces, Cpu, FolderLock, KeyRound, Package, Plus, ScrollText, Square, X } from "lucide-preact";
import { percent } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { PersonaState } from "../../wire";
import { Avatar } from "../Avatar";
import { FolderDialog } from "../dialogs/FolderDialog";
import { LocalModelDialog } from "../dialogs/LocalModelDialog";
import { LogDialog } from "../dialogs/LogDialog";
import { SettingsDialog } from "../dialogs/SettingsDialog";
import { VariablesDialog } from "../dialogs/VariablesDialog";
import { Menu, type MenuItem } from "../Menu";
import { newcomers } from "../offers";
import { VersionDialog } from "../setup/VersionDialog";
import { Badge } from "./Badge";

const STATES = { idle: "idle", starting: "starting", working: "working", needs_you: "needs you", failed: "failed" };
const SET_UP: Record<string, string> = { not_installed: "not installed", sign_in: "needs sign-in" };
const NAMED_UP_TO = 3;

export function Roster() {
  const chat = useChat();
  const view = useView();
  const personas = chat.state.personas.value;
  const additions: MenuItem[] = newcomers(chat).map(({ name, icon, description, note }) => ({
    label: name,
    icon,
    detail: description,
    note,
    onSelect: () => view.draft.pick(name),
  }));
  additions.push({
    label: "Local model…",
    icon: <Cpu size={20} />,
    divided: true,
    onSelect: () => view.open(<LocalModelDialog />),
  });
  const custom = { label: "New persona…", onSelect: () => view.open(<SettingsDialog adding />) };
  return (
    <>
      <div class="roster" data-crowded={personas.length > NAMED_UP_TO}>
        {personas.map((persona) => (
          <Member key={persona.name} persona={persona} alone={personas.length === 1} />
        ))}
      </div>
      <Menu label="Add a persona" trigger={<Plus />} items={[...additions, { ...custom, icon: <Plus size={20} /> }]} />
    </>
  );
}

function Member({ persona, alone }: { persona: PersonaState; alone: boolean }) {
  const chat = useChat();
  const { draft, open } = useView();
  const { name, account, quota, keys } = persona;
  const status = chat.usable.value ? persona.status : "idle";
  const setUp = status === "failed" ? SET_UP[persona.failure?.kind ?? ""] : undefined;
  const state = setUp ?? STATES[status];
  const addressed = draft.address.to.value.includes(name);
  const items: (MenuItem | false)[] = [
    !addressed && { label: `Talk to ${name}`, icon: <AtSign />, onSelect: () => draft.pick(name) },
    (status === "working" || status === "needs_you") && {
      label: `Stop ${name}`,
      icon: <Square />,
      onSelect: () => chat.act("stop", { persona: name }),
    },
    ...Object.entries(keys).map(([variable, passed]) => ({
      label: `Pass ${variable}`,
      icon: <KeyRound />,
      detail: passed ? "Use may be billed to this key" : "Withheld from the agent",
      checked: passed,
      onSelect: () => chat.act("pass_key", { persona: name, variable, passed: !passed }),
    })),
    { label: "Environment variables", icon: <Braces />, onSelect: () => open(<VariablesDialog persona={name} />) },
    persona.agent !== null && {
      label: "Folder settings",
      icon: <FolderLock />,
      onSelect: () => open(<FolderDialog persona={name} />),
    },
    chat.state.offers.value.some((offer) => offer.name === name && offer.installable) && {
      label: "Version",
      icon: <Package />,
      onSelect: () => open(<VersionDialog persona={name} />),
    },
    { label: "Show log", icon: <ScrollText />, onSelect: () => open(<LogDialog persona={name} />) },
    { label: "Remove from chat", icon: <X />, onSelect: () => chat.act("remove_persona", { persona: name }) },
  ];
  return (
    <Menu
      label={`${name}, ${state}`}
      class={`member${addressed && !alone ? " addressed" : ""}`}
      items={items.filter((item) => item !== false)}
      trigger={
        <>
          <Avatar name={name} />
          <bdi class="clip">{name}</bdi>
          {status !== "idle" && <Badge status={setUp ? "needs_you" : status} />}
        </>
      }
      heading={
        <>
          <b>{name}</b> <span class="dim">{state}</span>
          {account && <div class="dim">Paid by: {account}</div>}
          {quota.map(({ label, fraction, detail }) => (
            <div key={label} class="dim">
              {label}: {[fraction !== null && `${percent(fraction)} used`, detail].filter(Boolean).join(", ")}
            </div>
          ))}
        </>
      }
    />
  );
}
