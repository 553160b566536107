import { expect, test } from "vitest";
import { keepDoubleClicks } from "../src/hosts/clicks";

test.each([
  ["delete", "entry", ["delete"]],
  ["delete", "toolbar", ["delete"]],
  ["icon", "delete", ["delete", "delete"]],
  ["toolbar", "entry", ["toolbar", "entry"]],
])("a double click that begins on %s and ends on %s presses %j", (first, second, expected) => {
  document.body.innerHTML = `<button id="toolbar"></button>
    <div id="chat"><button id="delete"><i id="icon"></i></button><button id="entry"></button></div>`;
  const pressed: string[] = [];
  for (const button of document.querySelectorAll("button")) button.onclick = () => pressed.push(button.id);
  const stop = keepDoubleClicks(document.getElementById("chat") as Node);
  for (const [index, id] of [first, second].entries()) {
    document.getElementById(id)?.dispatchEvent(new MouseEvent("click", { detail: index + 1, bubbles: true }));
  }
  stop();
  expect(pressed).toEqual(expected);
});
