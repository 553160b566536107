import { named } from "../../state/undo";
import type { Change } from "../../wire";
import { revealHidden } from "../transcript/terminal";

export function Name({ name }: { name: string }) {
  return <bdi class="name">{revealHidden(name)}</bdi>;
}

export function Names({ names }: { names: readonly string[] }) {
  return <>{names.map((name, index) => [index > 0 && ", ", <Name key={index} name={name} />])}</>;
}

export function Listed({ changes }: { changes: Change[] }) {
  const [names, more] = named(changes);
  return (
    <>
      <Names names={names} />
      {more}
    </>
  );
}
