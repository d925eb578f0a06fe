import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import {
  button,
  counts,
  download,
  drop,
  hasParams,
  menu,
  sharedSite,
  shows,
  table,
} from "./support/browser.mjs";

function snapshot(driver, { padding = 0, node = "rack2-b" } = {}) {
  const all = `rack1-a,rack1-b,rack2-a,${node}`;
  const label = {
    "nvidia.com/gpu.count": `4|${all}`,
    "nvidia.com/gpu.product": `NVIDIA-GB300|${all}`,
    "nvidia.com/gpu.clique.x.1": "x.1|rack1-a,rack1-b",
    "nvidia.com/gpu.clique.y.1": `y.1|rack2-a,${node}`,
    "dgxc.nvidia.com/nvsentinel-state": `remediation-failed|${node}`,
  };
  const topology = [
    { subtype: "summary", data: { "node-count": 4 } },
    { subtype: "label", data: label },
  ];
  const measurements = [
    { type: "GPU", subtypes: [{ subtype: "smi", data: { driver, "gpu-count": 4 } }] },
    { type: "NodeTopology", subtypes: topology },
  ];
  return JSON.stringify({ kind: "Snapshot", apiVersion: "aicr.run/v1", measurements }) + " ".repeat(padding);
}

const tab = (page, name) => page.getByRole("tab", { name });

describe("the Assess page", () => {
  const site = sharedSite("--demo");

  it("shows the server's clusters until a file is dropped", async (t) => {
    const page = await site.open(t, "/assess");
    await menu(page, "Cluster").selectOption("research");
    await button(page, "Training").click();
    await hasParams(page, { cluster: "research", intent: "training" });
    const { recipeCommand, findings } = await site.api("assess?cluster=research&intent=training");
    await shows(page.locator(".recipe"), recipeCommand);
    await shows(page.locator(".flags li").first(), findings[0].message);
  });

  it("shows a dropped snapshot's report and map, with its names as text", async (t) => {
    const page = await site.open(t, "/assess");
    await drop(page, [["one.json", snapshot("580.1", { node: "rack2-<b>b" })]]);
    await shows(
      page.locator(".kpis"),
      /Provider unknown .* Node count 4 GPU model NVIDIA-GB300 Total GPUs 16/,
    );
    await shows(table(page, "GPU Hardware"), "Driver 580.1 one node GPU.smi.driver");
    assert.match((await download(page, button(page, "Markdown"))).text, /Snapshot Analysis: one\.json/);

    await tab(page, "Racks and cliques").click();
    const rack = page.getByRole("region", { name: "rack2" });
    await shows(rack, "2 nodes · 8 GPUs Clique y.1");
    await shows(rack.locator('li[data-state="error"]'), "rack2-<b>b 4 GPUs remediation-failed");
    await button(page, "Clique").click();
    await shows(page.getByRole("region", { name: "x.1" }), /rack1-a .* rack1-b/);

    await tab(page, "Differences").click();
    await shows(page.getByRole("tabpanel"), "nothing to compare with");
  });

  it("marks the odd one of three that are too large to send as they are", async (t) => {
    const page = await site.open(t, "/assess?tab=differences");
    const large = (driver) => ["snapshot.yaml", snapshot(driver, { padding: 600_000 })];
    await drop(page, [large("580.1"), large("570.2")]);
    await counts(page.locator(".drop-zone .tag"), 2);
    const zipped = { name: "third.gz", mimeType: "application/gzip", buffer: gzipSync(snapshot("580.1")) };
    await page.getByLabel("Choose snapshots").setInputFiles(zipped);
    await shows(table(page, "Summary").locator("thead"), "snapshot.yaml snapshot.yaml (2) third.gz");
    await shows(table(page, "Summary").locator(".odd"), "570.2");

    await button(page, "Remove snapshot.yaml (2)").click();
    await shows(page.getByRole("tabpanel"), "No difference matters.");
  });

  it("names a file that is no snapshot, and goes on once it is removed", async (t) => {
    const page = await site.open(t, "/assess", { expects: /400/ });
    await drop(page, [["values.yaml", "replicas: 2\n"]]);
    await shows(page.getByRole("alert"), "values.yaml: it is not an AICR snapshot");
    await button(page, "Remove values.yaml").click();
    await shows(page.locator(".kpis"), "Provider EKS");
  });
});
