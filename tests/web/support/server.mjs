import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const PROGRAM = resolve(ROOT, process.env.GPUPLAN_BUILD || "build", "gpuplan");

const atExit = [];
process.once("exit", () => atExit.reverse().forEach((cleanUp) => cleanUp()));

/** A folder that goes when the tests end. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "gpuplan-web-"));
  atExit.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** Has no kubeconfig, proxy or locale of whoever runs the tests. */
export function emptyEnvironment() {
  const sanitizers = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
  return { PATH: process.env.PATH, HOME: scratchFolder(), ...Object.fromEntries(sanitizers) };
}

/** Runs `gpuplan serve FLAGS` on a free loopback port, and resolves once it has data. */
export async function startServer(...flags) {
  const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const child = spawn(PROGRAM, ["serve", ...flags, ...listen], {
    env: emptyEnvironment(),
    stdio: ["ignore", "ignore", "pipe"],
  });
  atExit.push(() => child.kill());

  let log = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text) => {
      log += text;
      const [, address] = /listening on (http:\/\/127\.0\.0\.1:\d+)\D/.exec(log) ?? [];
      if (address) resolve(address);
    });
    child.once("error", reject);
    child.once("close", (code) => reject(new Error(`gpuplan serve exited with ${code}:\n${log}`)));
  });

  const stop = async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill();
    await once(child, "exit");
  };
  try {
    await until(
      async () => (await fetch(`${url}/readyz`, { headers: { connection: "close" } })).status !== 503,
    );
  } catch (error) {
    await stop();
    throw new Error(`gpuplan serve did not become ready:\n${log}`, { cause: error });
  }
  return { url, stop, log: () => log };
}

/** Polls until `condition` is true and does not throw. The deadline is only there to end a failing test. */
export async function until(condition, deadlineMs = 30_000) {
  const deadline = Date.now() + deadlineMs;
  for (;;) {
    let failure = new Error(`never true: ${condition}`);
    try {
      if ((await condition()) !== false) return;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw failure;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}
