// Every Node process of a check loads this, so it only finds out whether it is in a test runner.
const fs = require("node:fs");
const path = require("node:path");

const folder = path.dirname(__dirname);
const shims = path.join(folder, "bin");

function realScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

// Whether the script has tests of its own. One that imports `run` starts other files.
function hasNodeTests(script) {
  if (!/test|spec/i.test(script) || /[\\/]node_modules[\\/]/.test(script) || !fs.statSync(script).isFile())
    return false;
  const source = fs.readFileSync(script, "utf8");
  return /["']node:test["']/.test(source) && !/\brun\b[\w\s,]*\}[^;\n]*node:test/.test(source);
}

function attach() {
  if (process.env.LOOPGEN_SHIMS === shims) {
    delete process.env.LOOPGEN_SHIMS;
    process.env.PATH = shims + path.delimiter + process.env.PATH;
  }
  // `node --check` only parses a test file.
  if (process.execArgv.some((flag) => flag === "--check" || flag === "-c")) return;
  const script = realScript();
  // npm only starts the runner, and would load each of its many modules through the Jest probe.
  if (script.endsWith("npm-cli.js")) return;
  const inPackage = /^(.*[\\/](vitest|mocha))[\\/](vitest\.mjs|dist[\\/]cli\.js|bin[\\/].*|lib[\\/]cli[\\/].*)$/;
  const [, root, name] = inPackage.exec(script) || [];
  if (process.env.NODE_TEST_CONTEXT) require("./node-test.cjs").attachToFile(script);
  else if (process.execArgv.includes("--test")) require("./node-test.cjs").attachToRunner();
  else if (name) require(`./${name}.cjs`).attach(root);
  else if (hasNodeTests(script)) require("./node-test.cjs").attachToFile(script);
  // Jest is started by many programs besides its own.
  else if (/jest|test/.test(process.argv.slice(1).join(" "))) require("./jest.cjs").attach();
}

// What a test starts is that test's own business.
if (!(process.env.LOOPGEN_INSIDE || "").includes(folder) && require("node:worker_threads").isMainThread) {
  try {
    attach();
  } catch (error) {
    require("./record.cjs").complain(error);
  }
}
