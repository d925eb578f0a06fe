import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { requirePackage } from "./packages.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. On Debian: apt-get install chromium fonts-noto-cjk");
  return found;
}

export function launchChromium() {
  return requirePackage("playwright-core").chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/**
 * With GPUPLAN_WEB_DIR set to the output of web/build.mjs, its files replace the ones in the binary.
 * That tests a change to the UI without linking the program again.
 */
export async function useFreshBuild(context) {
  const folder = process.env.GPUPLAN_WEB_DIR;
  if (!folder) return;
  await context.route(/\/(app\.js|app\.css|icon\.svg)$/, (route) =>
    route.fulfill({ path: join(folder, route.request().url().split("/").at(-1)) }),
  );
}
