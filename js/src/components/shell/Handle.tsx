import type { ReadonlySignal } from "@preact/signals";
import { useRef } from "preact/hooks";

const STEP = 40;
/** The chat grows downwards in its cell, and to the left in its column. */
const AXES = {
  Height: { orientation: "horizontal", keys: ["ArrowUp", "ArrowDown"], at: ({ clientY }: PointerEvent) => clientY },
  Width: { orientation: "vertical", keys: ["ArrowRight", "ArrowLeft"], at: ({ clientX }: PointerEvent) => -clientX },
} as const;

interface Props {
  of: keyof typeof AXES;
  size: ReadonlySignal<number>;
  least: number | ReadonlySignal<number>;
  most: number | ReadonlySignal<number>;
  resize(pixels: number): void;
}

export function Handle({ of, size, least, most, resize }: Props) {
  const { orientation, keys, at } = AXES[of];
  const grabbedAt = useRef(0);
  return (
    // biome-ignore lint/a11y/useSemanticElements: an <hr> cannot be operated
    <div
      class="frame-handle"
      role="separator"
      tabIndex={0}
      title={`Drag, or use the arrow keys, to change the ${of.toLowerCase()}`}
      aria-label={of}
      aria-orientation={orientation}
      aria-valuemin={least}
      aria-valuemax={most}
      aria-valuenow={size}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        grabbedAt.current = at(event) - size.peek();
      }}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) resize(at(event) - grabbedAt.current);
      }}
      onKeyDown={(event) => {
        const change = { [keys[0]]: -STEP, [keys[1]]: STEP, Home: -Infinity, End: Infinity }[event.key];
        if (!change) return;
        event.preventDefault();
        resize(size.peek() + change);
      }}
    />
  );
}
