// Checks that every script parses and keeps to the house rules.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

const rules = [
  [/^\s*var\s/, "use const or let"],
  [/[^=!][=!]=\s/, "compare with three signs"],
  [/\btest\.only\(/, "do not leave a test focused"],
  [/^.{121}/, "keep lines to 120 columns"],
];

const files = ["src", "test", "scripts"].flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));
const problems = files
  .filter((file) => file.endsWith(".js"))
  .flatMap((file) => {
    const parsed = spawnSync(process.execPath, ["--check", file], { encoding: "utf8" });
    if (parsed.status !== 0) return [parsed.stderr];
    return readFileSync(file, "utf8")
      .split(/\r?\n/)
      .flatMap((line, at) => rules.filter(([rule]) => rule.test(line)).map(([, why]) => `${file}:${at + 1}: ${why}`));
  });

console.log(problems.join("\n") || "no problems");
process.exitCode = problems.length > 0 ? 1 : 0;
