// Choosing a line of a diff leads to the box for the comment on it.

import { on, one } from "./dom.js";

const write = () => one("#comment-text", HTMLElement).focus({ preventScroll: true });

// The arrow keys choose too, and must be able to go on.
on("click", "[name=line]", (_, event) => event instanceof MouseEvent && event.detail > 0 && write());

on("keydown", "[name=line]", (line, event) => {
  if (!(event instanceof KeyboardEvent && event.key === "Enter" && line instanceof HTMLInputElement)) return;
  event.preventDefault();
  line.checked = true;
  write();
});
