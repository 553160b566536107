/** Files that a reply names. The browser never fetches one: the kernel does, and only within the agent's folder. */

import { type ComponentChildren, createContext } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { fromBase64 } from "../bytes";
import { download, fileOpener } from "../hosts/files";
import { useChat } from "../state/chat";
import type { Image } from "../wire";
import { Picture } from "./Picture";

/** Those that the kernel has kept with a passage, by their address in it. */
export const Pictures = createContext<Record<string, Image> | null>(null);

export function isPath(address: string): boolean {
  return !/^($|#|\/\/|(?!file:|sandbox:)[a-z][a-z\d+-]+:(?!\d))/i.test(address);
}

/** Agents also write "file:///data/a%20b.csv" and "model.py:12". */
function pathOf(address: string): string {
  const path = address.replace(/^(file:(\/\/)?|sandbox:)(\/(?=[a-z]:))?|(:\d+){1,2}$|#.*/gi, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

interface Props {
  address: string;
  label: string;
}

export function FileLink({ address, label, children }: Props & { children: ComponentChildren }) {
  const chat = useChat();
  const [problem, setProblem] = useState("");
  const busy = useRef(false);
  const path = pathOf(address);
  async function open({ detail: clicks }: MouseEvent) {
    if (busy.current || clicks > 1) return;
    busy.current = true;
    setProblem("");
    try {
      const inTab = fileOpener(chat.model);
      const { name, on_server, data } = await chat.request("open_file", { address, in_jupyter: Boolean(inTab) });
      if (on_server) inTab?.(on_server);
      else download(name, fromBase64(data));
    } catch (error) {
      setProblem((error as Error).message);
    }
    busy.current = false;
  }
  return (
    <>
      <button type="button" class="file-link" title={path} onClick={open}>
        {children}
      </button>
      {!label.includes(path.replace(/\/+$/, "").replace(/.*[/\\]/, "")) && <span class="dim"> ({path})</span>}
      {problem && (
        <span class="file-problem dim" role="alert">
          {problem}
        </span>
      )}
    </>
  );
}

export function FolderPicture({ address, label }: Props) {
  const pictures = useContext(Pictures);
  const image = pictures && Object.hasOwn(pictures, address) && pictures[address];
  if (image) return <Picture image={image} label={label || "Image"} />;
  const name = label || pathOf(address);
  return (
    <FileLink address={address} label={name}>
      {name}
    </FileLink>
  );
}
