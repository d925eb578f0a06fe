import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  button,
  counts,
  download,
  hasParams,
  link,
  menu,
  settled,
  sharedSite,
  shows,
} from "./support/browser.mjs";

describe("the home page", () => {
  const site = sharedSite("--demo");

  const matters = (page) => page.locator(".matters > li");

  it("shows the five things of the command, in its order, and the rest on request", async (t) => {
    const { items, moreItems } = await site.api("status");
    const page = await site.open(t, "/");
    await counts(matters(page), 5);
    for (const [i, item] of items.entries()) await shows(matters(page).nth(i), item.message);
    await shows(page.getByRole("list", { name: "Summary" }), "GPUs 160");
    await matters(page).first().getByText("Evidence and command").click();
    await shows(matters(page).first(), items[0].command);
    await button(page, "Show more").click();
    await counts(matters(page), 5 + moreItems);
    assert.match((await download(page, button(page, "HTML"))).text, /Where the money went/);
  });

  it("leads from each thing to a page that names it", async (t) => {
    const { items } = await site.api("status?top=100");
    const page = await site.open(t, "/status?top=100");
    for (const { subject, workload, node } of items.filter((item) => item.workload ?? item.node)) {
      await link(page.locator(".matters"), subject).first().click();
      await settled(page);
      assert.doesNotMatch(new URL(page.url()).pathname, /status/);
      await shows(page.locator("body"), workload?.split("/").at(-1) ?? node);
      await counts(page.getByRole("alert"), 0);
      await page.goBack();
    }
  });

  it("keeps the cluster on the way to another page", async (t) => {
    const page = await site.open(t, "/");
    await menu(page, "Cluster").selectOption("prod-eu-west");
    await shows(page.getByRole("list", { name: "Summary" }), "GPUs 36");
    await link(page.locator(".areas"), "Waste").click();
    await hasParams(page, { cluster: "prod-eu-west" });
  });

  it("sends a link with the inventory's parameters there", async (t) => {
    const page = await site.open(t, "/?team=vision");
    await page.waitForURL(/\/inventory\?team=vision$/);
    await shows(page.getByRole("heading", { level: 1 }), "nventory");
  });
});
