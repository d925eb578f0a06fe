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
  table,
} from "./support/browser.mjs";

describe("the waste of the demo", () => {
  const site = sharedSite("--demo");

  const dollars = (amount) => `$${Math.round(amount).toLocaleString("en")}`;
  const hours = (amount) =>
    amount.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  const kpis = (page) => page.getByRole("list", { name: "Summary" });

  it("draws the ledger over time, and has it as a table too", async (t) => {
    const { ledger, timeline, total } = await site.api("waste");
    const page = await site.open(t, "/waste");
    await shows(
      kpis(page),
      `Cost ${dollars(total.cost)} Prices are assumed. Idle cost ${dollars(total.idleCost)}`,
    );
    await counts(page.locator(".ledger-bar"), timeline.length);
    const legend = page.getByRole("list", { name: "GPU-hours" });
    await shows(legend, `Busy ${hours(ledger.busyGpuHours)} h`);
    await page.locator(".ledger-bar").nth(3).hover();
    await shows(legend, `Busy ${hours(timeline[3].busyGpuHours)} h`);
    await page.getByText("GPU-hours as a table").click();
    await counts(table(page, "GPU-hours as a table").locator("tbody tr"), timeline.length);
  });

  it("names the idle holders, the top holders and the teams", async (t) => {
    const { idle, teams, workloads } = await site.api("waste");
    const page = await site.open(t, "/waste");
    const [worst] = idle;
    await shows(
      table(page, "Idle holders"),
      `${worst.team} ${worst.contact} 4 5 h ${dollars(worst.costPerMonth)}`,
    );
    await shows(table(page, "Quiet, and not counted as waste"), "Standby at its minimum");
    await shows(table(page, "Top holders").locator("tbody tr").first(), workloads[0].workload);
    for (const team of teams) await shows(table(page, "Who pays"), `${team.name} ${hours(team.gpuHours)}`);
    await link(table(page, "Idle holders"), `${worst.namespace}/${worst.workload}`).click();
    await shows(page.locator(".list-count"), `${worst.gpus} GPUs`);
  });

  it("groups, spreads, narrows and exports the showback", async (t) => {
    const page = await site.open(t, "/waste");
    const showback = page.getByRole("region", { name: "Who pays" });
    for (const [by, row] of [
      ["Namespace", "chat prod-us-east"],
      ["Workload", "chat/Deployment/llama-70b"],
      ["GPU model", "L40S"],
    ]) {
      await button(showback, by).click();
      await shows(table(page, "Who pays"), row);
    }
    assert.match((await download(page, button(showback, "Export CSV"))).text, /L40S/);
    assert.match((await download(page, button(page, "HTML"))).text, /^<!doctype html>/);

    await button(showback, "Team").click();
    await page.getByLabel("Charge unheld hours to holders").check();
    await shows(table(page, "Who pays"), dollars((await site.api("waste?spread=true")).teams[0].cost));
    await link(showback, "vision").click();
    await hasParams(page, { by: "team", spread: "true", team: "vision" });
    await counts(link(showback, "chat"), 0);
  });

  it("covers a longer window, which adds right-sizing, or a month", async (t) => {
    const page = await site.open(t, "/waste?cluster=research");
    await link(page, "Show 7 days").click();
    await shows(table(page, "Oversized holders"), /eval-api.* 4 × A100-SXM4-80GB 1 × 2g\.20gb/);
    await menu(page, "Month").selectOption({ label: "March 2026" });
    await hasParams(page, { month: "2026-03", window: null });
    await settled(page);
    await page.getByText(/^Mar 1, 00:00 – Mar 3/).waitFor();
    await button(page, "24 h").click();
    await hasParams(page, { month: null, window: "24h" });
  });
});
