import type { LucideIcon } from "lucide-preact";

interface Props {
  icon: LucideIcon;
  label: string;
  onClick(): void;
  pressed?: boolean;
}

export function IconButton({ icon: Icon, label, onClick, pressed }: Props) {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={pressed} onClick={onClick}>
      <Icon />
    </button>
  );
}
