#!/usr/bin/env node
// Starts the loopgen that was built for this platform, and ends as it ends.

import { spawn } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "loopgen.exe" : "loopgen";
const program = fileURLToPath(new URL(`programs/${platform}/${name}`, import.meta.url));
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });

// loopgen records an interruption before it exits, so the wrapper passes signals on and waits.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  process.stderr.write(`error: cannot start loopgen for ${platform}: ${error.message}\nhelp: install it with cargo\n`);
  process.exit(2);
});
child.on("exit", (code) => process.exit(code ?? 130));
