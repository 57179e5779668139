const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

const BUNDLE = join(__dirname, "../dist/main.cjs");
const BYTECODE = join(__dirname, "../dist/main.bytecode");

// A run is over before most functions get hot, so they skip the interpreter, and the young generation grows at once.
setFlagsFromString("--always-sparkplug");
setFlagsFromString("--semi-space-growth-factor=16");
// Node 20's optimizer has no cheap tier, and by default spends longer on a kernel's run than it saves.
if (process.versions.node.startsWith("20.")) {
  setFlagsFromString("--interrupt-budget=300000");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=150");
  setFlagsFromString("--no-turbo-loop-peeling");
  setFlagsFromString("--no-allocation-site-pretenuring");
}

/** Compiles the bundle. V8 ignores bytecode from another version of itself. */
function compile(cachedData) {
  return new Script(readFileSync(BUNDLE, "latin1"), { filename: BUNDLE, cachedData });
}

/** The bundle's exports. */
function load() {
  const module = {};
  compile(readFileSync(BYTECODE)).runInThisContext()(module, require, pathToFileURL(BUNDLE).href);
  return module.exports;
}

module.exports = { BUNDLE, BYTECODE, compile, load };
