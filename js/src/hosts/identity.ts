/** Who is at this browser. Two tabs of one person get the same answer. */

import type { Person } from "../wire";
import { inVsCode } from "./vs-code";

const STORED_ID = "notebook-chat:person";

// Every widget evaluates its own copy of this module, so what they share lives on the window.
const shared = globalThis as { notebookChatPerson?: Promise<Person> };

export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(2))].map((word) => word.toString(36)).join("");
}

export function whoAmI(): Promise<Person> {
  shared.notebookChatPerson ??= jupyterUser().catch(browserUser);
  return shared.notebookChatPerson;
}

async function jupyterUser(): Promise<Person> {
  const { baseUrl, token } = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "");
  const headers: HeadersInit = token ? { Authorization: `token ${token}` } : {};
  const { identity } = await (await fetch(`${baseUrl}api/me`, { headers, signal: AbortSignal.timeout(5000) })).json();
  return { id: String(identity.username), name: String(identity.display_name ?? identity.name ?? "") };
}

/** With no name from the host, the kernel uses its own user's. */
function browserUser(): Person {
  // These hosts give every frame storage of its own, and have one person to a kernel.
  if ("google" in globalThis || inVsCode()) return { id: "editor", name: "" };
  try {
    const id = localStorage.getItem(STORED_ID) ?? randomId();
    localStorage.setItem(STORED_ID, id);
    return { id, name: "" };
  } catch {
    return { id: "browser", name: "" };
  }
}
