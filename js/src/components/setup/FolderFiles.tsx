import type { Effect, FolderFile } from "../../wire";
import { revealHidden } from "../transcript/terminal";
import "./setup.css";

const EFFECTS: Record<Effect["kind"], string> = {
  endpoint: "Changes where messages go",
  command: "Runs a command",
  server: "Adds a server",
  allow: "Allows without asking",
  other: "Changes a setting",
};

/** A folder's settings files, each with what it would do. */
export function FolderFiles({ files }: { files: FolderFile[] }) {
  return (
    <ul class="folder-files" aria-label="Settings files">
      {files.map(({ path, effects }) => (
        <li key={path}>
          <code class="folder-file">{revealHidden(path)}</code>
          <dl class="pairs">
            {Object.entries(EFFECTS).flatMap(([kind, words]) => {
              const details = effects.filter((effect) => effect.kind === kind).map(({ detail }) => detail);
              if (!details.length) return [];
              return [<dt key={kind}>{words}</dt>, <dd key={words}>{revealHidden(details.join("\n"))}</dd>];
            })}
          </dl>
        </li>
      ))}
    </ul>
  );
}
