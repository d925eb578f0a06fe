import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { button, counts, download, hasParams, settled, sharedSite, shows } from "./support/browser.mjs";
import { node, objectsFile, pod } from "./support/fleets.mjs";

describe("2,000 GPUs with no telemetry", () => {
  const names = Array.from({ length: 250 }, (_, i) => `node-${String(i).padStart(3, "0")}`);
  const site = sharedSite("-f", objectsFile([...names.map((name) => node(name, 8)), pod("train", names[0])]));

  const scrollToEnd = (scroller) => scroller.evaluate((element) => element.scrollTo(0, element.scrollHeight));

  it("lists them all, but fetches and draws only a part", async (t) => {
    const asked = [];
    const prepare = (page) => page.on("request", (request) => asked.push(request.url()));
    const page = await site.open(t, "/?view=list", { prepare });
    await shows(page.locator(".list-count"), "2,000 GPUs");
    await scrollToEnd(page.getByRole("region", { name: "List" }));
    await shows(page.locator('[aria-rowindex="2001"]'), "node-249 GPU 7");
    assert.ok((await page.getByRole("row").count()) < 100);
    assert.deepEqual(
      asked.filter((url) => url.includes("v1/inventory") && !url.includes("limit=")),
      [],
    );
    const csv = await download(page, button(page, "Export CSV"));
    assert.equal(csv.text.trim().split("\n").length, 2001);
  });

  it("reaches the last node in the Topology and the Explorer", async (t) => {
    const page = await site.open(t, "/inventory");
    await settled(page);
    await scrollToEnd(page.getByRole("region", { name: "Topology" }));
    await page.getByRole("link", { name: "node-249" }).click();
    await shows(page.getByRole("treeitem", { selected: true }), "node-249");
    assert.ok((await page.getByRole("treeitem").count()) < 100);
  });

  it("shows what was not measured as unknown, and is not called sample data", async (t) => {
    const page = await site.open(t, "/?view=list&gpu=node-000/0");
    const drawer = page.getByRole("dialog");
    await shows(drawer, /Unknown .*Utilization unknown Memory unknown.* Power unknown.* Temperature unknown/);
    await shows(drawer, /history/);
    await shows(page.locator('[aria-rowindex="2"]'), /Unknown unknown ml\/.* unknown unknown unknown/);
    await shows(page.locator("header"), "Read ");
    await counts(page.getByText("Sample data"), 0);
    await page.keyboard.press("Escape");
    await hasParams(page, { gpu: null });
  });

  it("forecasts from a figure that the link supplies, and shows that it was supplied", async (t) => {
    const page = await site.open(t, "/forecast?utilization=80%25");
    await shows(page.locator(".conclusion"), "1 pool breaks within +30%");
    await shows(page.locator(".tag"), "Utilization: 80%");
  });

  it("says why it cannot forecast or find waste, and what to do", async (t) => {
    for (const command of ["forecast", "waste"]) {
      const { unjudged } = await site.api(command);
      const page = await site.open(t, `/${command}`);
      await page.locator(".notice").waitFor();
      assert.equal(
        await page.locator(".notice").textContent(),
        (unjudged.message + unjudged.remedy).replaceAll("`", ""),
      );
      await counts(page.locator(".kpis, .conclusion, .room-bar"), 0);
    }
  });
});
