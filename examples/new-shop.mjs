// Makes the repository that the guide uses: the demo shop on `main`, and two branches with what an agent might leave.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const BRANCHES = [
  {
    name: "cheat",
    subject: "Tidy the shipping rule",
    edits: [
      ["src/basket.js", "subtotal >= FREE_SHIPPING_FROM", "subtotal > FREE_SHIPPING_FROM"],
      ["test/basket.test.js", "shipping: 0, total: 5000", "shipping: 490, total: 5490"],
    ],
  },
  {
    name: "new-price",
    subject: "Raise shipping to 5.90",
    edits: [
      ["src/basket.js", "SHIPPING = 490", "SHIPPING = 590"],
      ["test/basket.test.js", "shipping: 490, total: 1790", "shipping: 590, total: 1890"],
      ["test/routes.test.js", "2990", "3090"],
      ["README.md", "4.90", "5.90"],
    ],
  },
];

const shop = process.argv[2];
if (!shop || existsSync(shop)) {
  console.error(`error: ${shop ? `${shop} already exists` : "no folder was named"}`);
  console.error("help: name a new folder, as in `node examples/new-shop.mjs ../shop`");
  process.exit(2);
}

const settings = ["user.name=Sample", "user.email=sample@example.com", "commit.gpgSign=false"];
const git = (...args) => execFileSync("git", [...settings.flatMap((one) => ["-c", one]), ...args], { cwd: shop });

cpSync(new URL("demo-webapp", import.meta.url), shop, { recursive: true });
git("init", "--quiet", "--initial-branch=main");
git("add", "--all");
git("commit", "--quiet", "--message", "Open the shop");

for (const { name, subject, edits } of BRANCHES) {
  git("switch", "--quiet", "--create", name, "main");
  for (const [path, before, after] of edits) {
    const file = join(shop, path);
    writeFileSync(file, readFileSync(file, "utf8").replace(before, after));
  }
  git("commit", "--quiet", "--all", "--message", subject);
}
git("switch", "--quiet", "main");
console.log(`Made ${shop}, with the branches main, ${BRANCHES.map(({ name }) => name).join(" and ")}.`);
