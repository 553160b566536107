import type { LucideIcon } from "lucide-preact";

interface Props {
  icon: LucideIcon;
  label: string;
  onClick(): void;
  pressed?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon: Icon, label, pressed, ...rest }: Props) {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={pressed} {...rest}>
      <Icon />
    </button>
  );
}
