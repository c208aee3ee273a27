#!/usr/bin/env node
// Runs the binary in this platform's optional dependency, with the same streams, signals and status.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const isWindows = process.platform === "win32";

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(`error: ${message}`);
  process.exit(1);
};

/** @returns {string} */
function findBinary() {
  const name = `resourcery-${process.platform}-${process.arch}`;
  const known = Object.keys(require("./package.json").optionalDependencies);
  if (!known.includes(name)) {
    fail(`there is no ${name}, only ${known.join(", ")}; build Resourcery from source with cargo`);
  }
  try {
    return require.resolve(`${name}/resourcery${isWindows ? ".exe" : ""}`);
  } catch {
    const libc = process.platform === "linux" ? " (it needs glibc, which Alpine lacks)" : "";
    return fail(`${name} is not installed${libc}; install again with --include=optional`);
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));

for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"])) {
  // On Windows the console tells the child itself, and `kill` would not let it finish.
  process.on(signal, () => isWindows || child.kill(signal));
}

child.on("exit", (code, signal) => {
  process.exitCode = code ?? 1;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
