import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { ROOT, scratchFolder } from "./support/server.mjs";

test("the page is four files, under 250 kB gzipped, with its libraries' licences", () => {
  const folder = scratchFolder();
  execFileSync(process.execPath, [join(ROOT, "web/build.mjs"), folder]);
  const names = readdirSync(folder)
    .filter((name) => !name.startsWith("flame."))
    .sort();
  assert.deepEqual(names, ["app.css", "app.js", "icon.svg", "index.html"]);
  const read = (name) => readFileSync(join(folder, name), "utf8");
  assert.ok(names.reduce((sum, name) => sum + gzipSync(read(name)).length, 0) < 250_000);
  assert.equal(read("app.js").match(/Permission is hereby granted/g).length, 3);
});

test("the lock file names no registry", () => {
  assert.doesNotMatch(readFileSync(join(ROOT, "web/package-lock.json"), "utf8"), /"resolved"/);
});
