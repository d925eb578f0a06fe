import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertAccessible,
  button,
  counts,
  download,
  drop,
  hasFocus,
  hasParams,
  link,
  menu,
  sharedSite,
  shows,
  table,
} from "./support/browser.mjs";
import { scratchFile } from "./support/server.mjs";

const HOSTILE = "main.<img/src=x></script>";
const stacks = (decoding) =>
  `main.main;main.decode;encoding/json.Unmarshal ${decoding}\nmain.main;${HOSTILE} 500\n`;

const frame = (page, name) => button(page.locator(".flame-canvas"), name);
const widthOf = (page, name) => frame(page, name).evaluate((element) => parseFloat(element.style.width));

/** Of a graph in which main.decode has 80%. */
async function zoomAndSearch(page) {
  assert.equal(await widthOf(page, "main.decode"), 80);
  await page.getByRole("searchbox", { name: "Search functions" }).fill("JSON");
  await shows(page.locator(".flame-bar"), "Matched 80.0%");
  await shows(page.locator('.flame [data-match="true"]'), "encoding/json.Unmarshal");
  await frame(page, "main.decode").click();
  assert.equal(await widthOf(page, "main.decode"), 100);
  await counts(frame(page, HOSTILE), 0);
  await page.keyboard.press("ArrowDown");
  await hasFocus(frame(page, "encoding/json.Unmarshal"));
  await page.keyboard.press("Escape");
  assert.equal(await widthOf(page, HOSTILE), 20);
}

describe("the CPU page", () => {
  const site = sharedSite("--demo");

  it("ranks the server's workloads, and opens the one that is chosen", async (t) => {
    const page = await site.open(t, "/cpu");
    await shows(page.locator(".conclusion"), (await site.api("cpu")).summary);
    await shows(table(page, "Ranking"), "third-party");
    await link(table(page, "Ranking"), "reranker").first().click();
    await hasParams(page, { workload: "reranker" });
    await shows(page.locator(".items"), "Its CPU starves");
    await counts(frame(page, "encode_pairs (batch.py)"), 1);
    await link(page, "Show all workloads").click();
    await hasParams(page, { workload: null });
  });

  it("prices a dropped profile once it has a rate, and its report has the same graph", async (t) => {
    const page = await site.open(t, "/cpu");
    await drop(page, [["payments.folded", stacks(2000)]]);
    await shows(page.locator(".conclusion"), "payments cannot be priced");
    for (const [label, value] of [
      ["Samples a second", "100"],
      ["Duration", "10s"],
    ]) {
      await page.getByLabel(label).fill(value);
      await page.keyboard.press("Enter");
    }
    await shows(table(page, "Ranking"), /payments 2\.50? 21,900 \$876/);
    await zoomAndSearch(page);

    const { text } = await download(page, button(page, "HTML"));
    const report = await site.open(t, "", { base: pathToFileURL(scratchFile("cpu.html", text)).href });
    await zoomAndSearch(report);
    await assertAccessible(report);
  });

  it("shows the difference from a baseline", async (t) => {
    const page = await site.open(t, "/cpu?sampleRate=100&duration=10s");
    await drop(page, [
      ["before.folded", stacks(2000)],
      ["after.folded", stacks(500)],
    ]);
    await counts(table(page, "Ranking").locator("tbody tr"), 2);
    await menu(page, "Baseline").selectOption("before.folded");
    await shows(page.locator(".conclusion"), "From 2.5 to 1 cores: 60% less. That saves $526 a year.");
    await shows(table(page, "Before and after"), /main\.decode 2(\.00)? 0\.50?/);
    assert.equal(await frame(page, "main.decode").getAttribute("data-kind"), "less");
    await assertAccessible(page);
    await button(page, "Profile").click();
    assert.equal(await widthOf(page, "main.decode"), 50);
  });

  it("names a file that is no profile", async (t) => {
    const page = await site.open(t, "/cpu", { expects: /400/ });
    await drop(page, [["notes.txt", "Buy more GPUs.\n"]]);
    await shows(page.getByRole("alert"), /notes\.txt: it is not a profile/i);
  });
});
