import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import {
  button,
  counts,
  download,
  hasFocus,
  hasParams,
  link,
  menu,
  settled,
  sharedSite,
  shows,
  table,
} from "./support/browser.mjs";
import { until } from "./support/server.mjs";

describe("the inventory of the demo", () => {
  const site = sharedSite("--demo");
  let summary, gpus;
  before(async () => ({ summary, gpus } = await site.api("inventory")));

  const kpis = (page) => page.getByRole("list", { name: "Summary" });
  const listed = (page, count) => shows(page.locator(".list-count"), new RegExp(`^${count} GPUs?$`));
  const rows = (page) => page.locator(".list tbody tr[aria-rowindex]");
  const tile = (page, gpu) => page.getByRole("group", { name: gpu.node, exact: true });
  const cell = (page, gpu) => tile(page, gpu).getByRole("button", { name: new RegExp(`^GPU ${gpu.index},`) });
  const selected = (page) => page.getByRole("treeitem", { selected: true });
  const detail = (page) => page.getByRole("region", { name: "Details" });
  const titleOf = (gpu) => `${gpu.node} · GPU ${gpu.index}`;
  const howMany = (matches) => gpus.filter(matches).length;

  it("counts all clusters at once, and says that the data is a sample and how old it is", async (t) => {
    const page = await site.open(t, "/inventory");
    const { nodes, running, idle, free, error, allocatedRatio } = summary;
    await shows(
      kpis(page),
      `Nodes ${nodes} Total GPUs ${summary.gpus} Running ${running} Idle ${idle} Free ${free} Error ${error}`,
    );
    await shows(kpis(page), `Allocated ${Math.round(100 * allocatedRatio)}%`);
    await shows(page.getByRole("banner"), /Sample data As of Mar 3, 2026.* Read (just now|\d+ \w+ ago)/);
    await page.getByText("1 finding").click();
    await shows(page.locator(".strip"), /Risk The GPU reported a hardware fault.* Drain/);
    await page.locator(".strip").getByRole("link").click();
    await page.getByRole("dialog", { name: titleOf(gpus.find((gpu) => gpu.state === "error")) }).waitFor();
  });

  it("filters the list from a KPI, and goes back and forward", async (t) => {
    const page = await site.open(t, "/inventory");
    await link(kpis(page), `Idle ${summary.idle}`).click();
    await hasParams(page, { view: "list", state: "idle" });
    await listed(page, summary.idle);
    await counts(rows(page).filter({ hasText: "Idle" }), summary.idle);
    await page.goBack();
    await page.getByRole("region", { name: "Topology" }).waitFor();
    await page.goForward();
    await listed(page, summary.idle);
    await link(kpis(page), `Total GPUs ${summary.gpus}`).click();
    await listed(page, summary.gpus);
  });

  it("has a filter and a removable tag for cluster, model, state, type and text", async (t) => {
    const page = await site.open(t, "/?view=list");
    const steps = [
      ["Cluster", "prod-us-east", "cluster"],
      ["GPU model", "A100-SXM4-80GB", "model"],
      ["State", "running", "state"],
      ["Type", "MIG", "type"],
    ];
    let left = gpus;
    for (const [label, value, field] of steps) {
      await menu(page, label).selectOption(value);
      left = left.filter((gpu) => gpu[field] === value);
      await listed(page, left.length);
    }
    await page.getByRole("searchbox", { name: "Search" }).fill(left[0].uuid.toUpperCase());
    await listed(page, 1);

    await page.reload();
    await listed(page, 1);
    await counts(page.locator(".tag"), 5);
    await page.getByRole("button", { name: "Remove Search" }).click();
    await listed(page, left.length);
    assert.equal(await page.getByRole("searchbox", { name: "Search" }).inputValue(), "");
    await button(page, "Remove Type: MIG").click();
    await hasParams(page, { type: null, search: null, state: "running" });
    await button(page, "Clear filters").click();
    await listed(page, summary.gpus);
  });

  it("opens the list for status=, and keeps the view when a filter changes", async (t) => {
    const page = await site.open(t, "/inventory?status=idle,error");
    await listed(page, summary.idle + summary.error);
    await button(page, "Remove State: Idle").click();
    await hasParams(page, { view: "list", state: "error", status: null });
    await button(page, "Topology").click();
    await counts(page.locator(".cell"), summary.error);
  });

  it("is scoped to a team or a namespace, which follows to the next page", async (t) => {
    const page = await site.open(t, "/?view=list&namespace=chat");
    await listed(
      page,
      howMany((gpu) => gpu.pods.some((pod) => pod.namespace === "chat")),
    );
    await button(page, "Remove Namespace: chat").click();
    await menu(page, "Team").selectOption("vision");
    await listed(
      page,
      howMany((gpu) => gpu.pods.some((pod) => pod.team === "vision")),
    );
    await page.getByText("Only the GPUs that vision holds.").waitFor();
    await link(page, "Waste").click();
    await hasParams(page, { team: "vision", view: null });
  });

  it("sorts the list, and exports all of it in that order", async (t) => {
    const page = await site.open(t, "/?view=list&cluster=research");
    const research = gpus.filter((gpu) => gpu.cluster === "research");
    const powers = research.map((gpu) => gpu.powerWatts).filter((watts) => watts !== null);
    const header = page.getByRole("columnheader", { name: "Power" });
    await header.getByRole("button").click();
    await shows(rows(page).first(), ` ${Math.max(...powers)} W`);
    assert.equal(await header.getAttribute("aria-sort"), "descending");
    await header.getByRole("button").click();
    await hasParams(page, { sort: "power" });
    await shows(rows(page).first(), ` ${Math.min(...powers)} W`);

    const csv = await download(page, button(page, "Export CSV"));
    const lines = csv.text.trim().split("\n");
    assert.equal(csv.name, "gpuplan-inventory.csv");
    assert.equal(lines.length, 1 + research.length);
    assert.ok(lines[1].includes(`,${Math.min(...powers)},`), lines[1]);

    for (const each of await page.getByRole("columnheader").getByRole("button").all()) {
      await each.click();
      await settled(page);
      await listed(page, research.length);
    }
  });

  it("draws a legend, node tiles, GPU cells, and slices inside their GPU", async (t) => {
    const mig = gpus.find((gpu) => gpu.slices.length > 0);
    const page = await site.open(t, "/?view=topology");
    await shows(page.getByRole("group", { name: "Legend" }), "Running Idle Free Error Unavailable Unknown");
    await counts(
      tile(page, mig).getByRole("button"),
      howMany((gpu) => gpu.node === mig.node),
    );
    await counts(cell(page, mig).locator(".slice"), mig.slices.length);
    const shapes = await page
      .locator(".legend path")
      .evaluateAll((all) => all.map((path) => path.getAttribute("d")));
    assert.equal(new Set(shapes).size, 6, "each state has its own shape");

    await cell(page, mig).click();
    await counts(table(page.getByRole("dialog"), "MIG slices").locator("tbody tr"), mig.slices.length);
    await button(page, "Close").click();
    await link(tile(page, mig), mig.node).click();
    await shows(selected(page), mig.node);
  });

  it("shows every holder of a shared GPU in the drawer, with its history", async (t) => {
    const shared = gpus.find((gpu) => gpu.type === "TS" && gpu.pods.length > 2);
    const page = await site.open(t, "/?view=topology&type=TS");
    await cell(page, shared).click();
    const drawer = page.getByRole("dialog", { name: titleOf(shared) });
    for (const pod of shared.pods) await shows(table(drawer, "Holders"), pod.name);
    await shows(drawer, shared.uuid);
    await drawer
      .getByRole("img", { name: /^Utilization: from \d+% to \d+%/ })
      .locator("canvas")
      .waitFor();
    await drawer.getByRole("img", { name: /^Power: from \d+ W/ }).waitFor();

    await Promise.all([page.waitForResponse(/history=true.*window=7d/), button(drawer, "7 d").click()]);
    await page.reload();
    await drawer.getByRole("button", { name: "7 d", pressed: true }).waitFor();
    await page.mouse.click(10, 400);
    await drawer.waitFor({ state: "detached" });
    await hasParams(page, { gpu: null, view: "topology", type: "TS" });
  });

  it("shows the health of a faulty GPU, opened from the list", async (t) => {
    const page = await site.open(t, "/?state=error");
    await rows(page).first().getByText("Error").click();
    const drawer = page.getByRole("dialog");
    await shows(drawer, /hardware fault.*XID is 79.*Drain/);
    await shows(table(drawer, "Incidents"), gpus.find((gpu) => gpu.state === "error").node);
    await page.goBack();
    await drawer.waitFor({ state: "detached" });
  });

  it("opens the Explorer on a GPU, however the link names it", async (t) => {
    const gpu = gpus.findLast((each) => each.state === "running");
    const page = await site.open(t, `/?gpu=${gpu.uuid}&tab=holders`);
    await shows(page.getByRole("tabpanel", { name: "Holders" }), gpu.pods[0].name);
    for (const query of [
      `gpu=${gpu.uuid}`,
      `gpu=${gpu.node}/${gpu.index}`,
      `gpu=${gpu.index}&node=${gpu.node}`,
    ]) {
      await page.goto(`${site.url}/?${query}`);
      await shows(detail(page), titleOf(gpu));
      await shows(selected(page), `GPU ${gpu.index} Running`);
    }
    await button(page, "Open the drawer").click();
    await link(page.getByRole("dialog", { name: titleOf(gpu) }), "Show in Explorer").click();
    await counts(page.getByRole("dialog"), 0);
    await page.goto(`${site.url}/?gpu=GPU-gone`);
    await shows(detail(page), "Nothing is called GPU-gone.");
  });

  it("has tabs for the fleet, a cluster and a node, and a tree that can be searched", async (t) => {
    const { node, cluster } = gpus.find((gpu) => gpu.state === "error");
    const page = await site.open(t, "/?view=explorer");
    await shows(table(page, "Pools"), "T4/VGPU");
    await page.getByRole("searchbox", { name: "Find in the tree" }).fill(node);
    await counts(page.getByRole("treeitem"), 3);
    await page.getByRole("treeitem").nth(1).click();
    await shows(detail(page).getByRole("heading"), cluster);
    await page.getByRole("treeitem", { name: node }).click();
    await counts(page.getByRole("treeitem", { level: 3 }), 8);
    await counts(table(page, "GPUs").locator("tbody tr"), 8);

    await page.getByRole("tab", { name: "History" }).click();
    await shows(page.getByRole("figure").first(), /^Utilization .* GPU 0 .* GPU 7 /);
    await page.getByRole("tab", { name: "Health (1)" }).click();
    await shows(page.getByRole("tabpanel"), "XID is 79");
    await hasParams(page, { node, in: cluster, tab: "health", tree: node });

    await page.getByRole("treeitem", { name: node }).locator(".chevron").click();
    await counts(page.getByRole("treeitem", { level: 3 }), 0);
    await page.getByRole("searchbox", { name: "Find in the tree" }).fill("no such thing");
    await page.getByText("Nothing in the tree has that name.").waitFor();
  });

  it("resizes the tree by pointer and by keyboard, and remembers it", async (t) => {
    const page = await site.open(t, "/?view=explorer");
    const width = async () => (await page.getByRole("tree").boundingBox()).width;
    const splitter = page.getByRole("separator");
    await splitter.waitFor();
    const [start, { x, y }] = [await width(), await splitter.boundingBox()];
    await page.mouse.move(x + 1, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + 100, y + 50);
    await page.mouse.up();
    await until(async () => assert.equal(await width(), start + 100));
    await splitter.press("ArrowLeft");
    await page.reload();
    await until(async () => assert.equal(await width(), start + 80));
  });

  it("can be used with the keyboard alone", async (t) => {
    const page = await site.open(t, "/inventory");
    const press = (key) => page.keyboard.press(key);
    await settled(page);
    await press("Tab");
    await hasFocus(button(page, "Skip to the content"));
    await press("Enter");
    for (let presses = 0; (await page.locator(".cell:focus").count()) === 0; presses++) {
      assert.ok(presses < 30, "Tab reaches a GPU");
      await press("Tab");
    }
    await press("ArrowRight");
    await hasFocus(cell(page, gpus[1]));
    await press("Enter");
    await page.getByRole("dialog", { name: titleOf(gpus[1]) }).waitFor();
    await press("Escape");
    await hasFocus(cell(page, gpus[1]));

    await button(page, "List").press("Enter");
    await rows(page).first().getByRole("link").press("ArrowDown");
    await hasFocus(rows(page).nth(1).getByRole("link"));

    await button(page, "Explorer").press("Enter");
    await page.getByRole("tree").focus();
    const moves = [
      ["ArrowDown", gpus[0].cluster],
      ["ArrowDown", gpus[0].node],
      ["ArrowRight", gpus[0].node],
      ["ArrowRight", "GPU 0"],
      ["ArrowLeft", gpus[0].node],
      ["ArrowDown", "GPU 0"],
    ];
    for (const [key, row] of moves) {
      await press(key);
      await shows(selected(page), row);
    }
    await press("Enter");
    await page.getByRole("dialog", { name: titleOf(gpus[0]) }).waitFor();
    await press("Escape");
    await hasFocus(page.getByRole("tree"));
    await shows(detail(page), titleOf(gpus[0]));
    await page.getByRole("tab", { name: "Overview" }).press("ArrowRight");
    await hasFocus(page.getByRole("tab", { name: "Holders", selected: true }));
  });
});
