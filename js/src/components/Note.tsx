import { CircleAlert, Info, TriangleAlert, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Banner } from "../wire";
import { Decide } from "./Decide";
import { IconButton } from "./IconButton";
import "./note.css";

export type Action = [label: string, onClick: () => void];

interface Props {
  level: Banner["level"];
  children: ComponentChildren;
  actions?: Action[];
  onDismiss?(): void;
}

export const LEVEL_ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

/** A line about the chat itself, with what can be done about it. */
export function Note({ level, children, actions = [], onDismiss }: Props) {
  const Icon = LEVEL_ICONS[level];
  return (
    <div class="chat-note" data-level={level} role={level === "error" ? "alert" : "status"}>
      <Icon />
      <div class="chat-note-body">
        <div class="chat-note-text" dir="auto">
          {children}
        </div>
        {actions.map(([label, onClick]) => (
          <Decide key={label} onClick={() => onClick()}>
            {label}
          </Decide>
        ))}
      </div>
      {onDismiss && <IconButton icon={X} label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}
