import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  button,
  counts,
  download,
  link,
  menu,
  settled,
  sharedSite,
  shows,
  table,
} from "./support/browser.mjs";
import { idleHistoryFile, node, objectsFile, pod } from "./support/fleets.mjs";
import { flavor, queue, waitingWorkload } from "./support/queues.mjs";

const MARKUP = '<img class="planted" src=x onerror=alert(1)></td><script class="planted">alert(2)</script>';
const TEAM = `=1+2&lang=ko#${MARKUP}\u001b[31mred\u0007`;

describe("a team label or a condition that holds a formula, HTML and terminal escapes", () => {
  const holder = pod("notebook", "node-1", { labels: { team: TEAM } });
  const queued = [...flavor("h100", 1), ...queue("ml", { h100: 1 }), waitingWorkload("train", "ml", 2, TEAM)];
  const site = sharedSite(
    "-f",
    objectsFile([node("node-1", 2), holder, ...queued]),
    "-f",
    idleHistoryFile(holder),
  );

  async function staysText(page, place) {
    await shows(place, MARKUP);
    await counts(page.locator(".planted"), 0);
    assert.ok(!(await page.locator("body").innerText()).includes("\u001b"));
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      "it fits the page",
    );
  }

  it("stays text in the drawer, the Explorer, the filters and the URL", async (t) => {
    const page = await site.open(t, "/?gpu=node-1/0&tab=holders", { viewport: { width: 400, height: 800 } });
    await staysText(page, page.getByRole("tabpanel"));
    await button(page, "Open the drawer").click();
    await staysText(page, page.getByRole("dialog"));
    await page.getByRole("dialog").getByRole("link", { name: MARKUP }).click();
    await shows(page.locator(".list-count"), /^1 GPU$/);
    await staysText(page, page.locator(".tag"));
    await staysText(page, menu(page, "Team"));
    assert.deepEqual([...new URL(page.url()).searchParams.keys()], ["view", "team"]);
  });

  it("stays text on the waste page", async (t) => {
    const page = await site.open(t, "/waste");
    await staysText(page, table(page, "Idle holders"));
    await staysText(page, table(page, "Who pays"));
    await staysText(page, page.locator(".items"));
  });

  it("stays text in a job's explanation", async (t) => {
    const page = await site.open(t, "/queues", { viewport: { width: 400, height: 800 } });
    await link(page, "ml/Workload/train").click();
    await staysText(page, page.getByRole("dialog"));
  });

  it("stays text in a link to the queues page", async (t) => {
    const query = new URLSearchParams({ job: `${MARKUP}/ml/Job/train`, setQuota: `${MARKUP}=1` });
    const page = await site.open(t, `/queues?${query}`, { expects: /status of 400/ });
    await shows(page.getByRole("dialog").getByRole("alert"), "<img");
    await shows(page.locator(".what-if .notice"), "<img");
    await counts(page.locator(".planted"), 0);
  });

  it("stays text in what is exported", async (t) => {
    const page = await site.open(t, "/waste");
    await settled(page);
    const report = await download(page, button(page, "HTML"));
    const files = [await download(page, button(page, "CSV"))];
    await link(page, "Inventory").click();
    await page.locator(".view").waitFor();
    files.push(await download(page, button(page, "Export CSV")));
    for (const { name, text } of files) {
      assert.match(text, /'=1\+2/, name);
      assert.ok(!text.includes("\u001b"), name);
    }
    await page.goto("about:blank");
    await page.setContent(report.text);
    await shows(page.locator("body"), MARKUP);
    await counts(page.locator(".planted"), 0);
  });
});
