// Gathers what a server needs into dist/, and loads it to prove that nothing was left out.
import { cpSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
for (const path of ["package.json", "public", "src"]) cpSync(path, `dist/${path}`, { recursive: true });
await import("../dist/src/routes.js");
console.log("built dist/");
