// Writes the four files that the server embeds, and the two for HTML reports: node web/build.mjs OUTDIR
import { build } from "esbuild";
import { copyFile, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const web = fileURLToPath(new URL(".", import.meta.url));
if (process.argv.length !== 3) {
  console.error("usage: node web/build.mjs OUTDIR");
  process.exit(2);
}
const outdir = resolve(process.argv[2]);

// The libraries' sources carry no notice that a bundler would keep, and their licences ask for one.
async function licenceOf(name) {
  const text = await readFile(join(web, "node_modules", name, "LICENSE"), "utf8");
  return `/*! ${name}\n${text.trim()}\n*/`;
}
const licences = await Promise.all(["preact", "uplot", "@tanstack/virtual-core"].map(licenceOf));

const options = {
  absWorkingDir: web,
  outdir,
  bundle: true,
  minify: true,
  charset: "utf8",
  target: ["chrome111", "firefox115", "safari16.4"],
  define: { "process.env.NODE_ENV": '"production"' },
  logLevel: "warning",
};
await build({ ...options, entryPoints: { app: "src/main.tsx" }, footer: { js: licences.join("\n") } });
await build({ ...options, entryPoints: { flame: "src/cpu/flame/report.ts" } });
for (const name of ["index.html", "icon.svg"]) await copyFile(join(web, "static", name), join(outdir, name));
