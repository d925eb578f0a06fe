import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { button, counts, download, hasParams, menu, sharedSite, shows, table } from "./support/browser.mjs";

describe("the linear forecast of the demo", () => {
  const site = sharedSite("--demo");

  const pools = (page) => table(page, "Where each pool breaks").locator("tbody tr");
  const conclusion = (page) => page.locator(".conclusion");

  it("has a bar for each pool that shows where it breaks, and the actions", async (t) => {
    const forecast = await site.api("forecast?method=linear");
    const page = await site.open(t, "/forecast?method=linear");
    await shows(
      conclusion(page),
      "Risk 1 pool breaks within +30%. The first bottleneck is prod-us-east/H100",
    );
    await counts(pools(page), forecast.pools.length);
    await shows(pools(page).first(), "+20% Risk Scheduling 40 of 48 GPUs");
    for (const [i, pool] of forecast.pools.entries()) {
      const bar = await pools(page).nth(i).locator(".room-bar").boundingBox();
      const line = await pools(page).nth(i).locator(".room-asked").boundingBox();
      assert.equal(bar.x + bar.width < line.x, pool.breaksAtGrowth < forecast.growth, pool.name);
    }
    for (const { description } of forecast.actions)
      await shows(page.getByRole("region", { name: "Actions" }), description);
    await pools(page).first().getByRole("link").click();
    await hasParams(page, { cluster: "prod-us-east", gpuModel: "H100-80GB-HBM3" });
    await counts(page.locator(".cell"), 48);
  });

  it("follows the slider, the number and the URL", async (t) => {
    const page = await site.open(t, "/forecast?method=linear&growth=10%25");
    await shows(conclusion(page), "holds +10%");
    await page.getByRole("slider").fill("50");
    await shows(conclusion(page), "3 pools break within +50%");
    await page.getByRole("slider").press("ArrowRight");
    await hasParams(page, { growth: "51%" });
    await page.getByRole("spinbutton").fill("300");
    await shows(conclusion(page), "9 pools break within +300%");
    await page.goBack();
    await shows(conclusion(page), "+51%");
    assert.equal(await page.getByRole("slider").inputValue(), "51");
    assert.equal(await page.getByRole("spinbutton").inputValue(), "51");

    await Promise.all([
      page.waitForResponse(/forecast.*temporary=true/),
      page.getByLabel("The growth will pass").check(),
    ]);
    await menu(page, "Cluster").selectOption("research");
    await counts(pools(page), 1);
  });

  it("exports the report of what is on the screen", async (t) => {
    const page = await site.open(t, "/forecast?method=linear&growth=45");
    const expected = [
      ["HTML", "gpuplan-forecast.html", /^<!doctype html>.*\+45%/s],
      ["Markdown", "gpuplan-forecast.md", /^# .*\+45%/],
      ["CSV", "gpuplan-forecast.csv", /breaksAtGrowth/],
    ];
    for (const [format, name, content] of expected) {
      const file = await download(page, button(page, format));
      assert.equal(file.name, name);
      assert.match(file.text, content);
    }
  });
});
