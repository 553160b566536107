import { h, render } from "preact";
import { expect, test, vi } from "vitest";
import { MessageView } from "../src/components/transcript/MessageView";
import { Transcript } from "../src/state/transcript";
import type { Message } from "../src/wire";

test("a message that cannot be drawn shows its text and leaves its neighbours alone", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const parts = [[{ type: "text", text: "**Kept**" }, { type: "notice" }], [{ type: "text", text: "**Next**" }]];
  const transcript = new Transcript();
  transcript.reset(
    parts.map((parts, index) => ({ id: `${index}`, role: "system", parts }) as Message),
    0,
  );
  const page = document.createElement("div");
  render(
    transcript.entries.value.map((entry) => h(MessageView, { entry, named: false })),
    page,
  );
  await vi.waitFor(() => expect(page.textContent).toContain("could not be formatted.**Kept**"));
  expect(page.querySelector("strong")?.textContent).toBe("Next");
});
