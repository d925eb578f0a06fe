import assert from "node:assert/strict";
import { describe, it } from "node:test";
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
import { node, objectsFile, pod, servingPod, utilizationFile } from "./support/fleets.mjs";

const FORECAST = /ui\/v1\/forecast/;
const MARKUP = '<img class="planted" src=x>';

const growth = (ratio) => `+${(100 * ratio).toLocaleString("en", { maximumFractionDigits: 1 })}%`;
const breaks = ({ breaksAtGrowth }) => (breaksAtGrowth === null ? "never" : growth(breaksAtGrowth));
const amount = (value) => String(Number(value.toPrecision(3)));
const nameOf = ({ namespace, workload }) => `${namespace}/${workload}`;
const taken = (page) => new URL(page.url()).searchParams.getAll("take");

const conclusion = (page) => page.locator(".conclusion");
const pools = (page) => table(page, "Where each pool breaks").locator("tbody tr");
const workloads = (page) => table(page, "Where each workload breaks").locator("tbody tr");
const chosen = (page) => page.getByRole("region", { name: "The chosen workload" });
const switchOf = (page, { description }) => page.getByRole("switch", { name: description });

/** Passes the server's answers through `change`. */
const changing = (change) => (page) =>
  page.route(FORECAST, async (route) => {
    const json = await (await route.fetch()).json();
    change(json);
    await route.fulfill({ json });
  });

describe("the forecast of the demo's workloads", () => {
  const site = sharedSite("--demo");

  async function showsWithActions(page, query) {
    const answer = await site.api(`forecast?historyOf=first&${query}`);
    await shows(page.locator(".outcome .severity"), new RegExp(answer.plan.riskWithActions, "i"));
    for (const [i, pool] of answer.pools.entries())
      await shows(pools(page).nth(i).locator("td").nth(3), breaks(pool.withActions));
    await shows(workloads(page).first().locator("td").nth(2), breaks(answer.workloads[0].withActions));
    return answer;
  }

  it("names what breaks first and why, and where the linear method disagrees", async (t) => {
    const answer = await site.api("forecast?growth=80%25");
    const [first] = answer.pools;
    const limiter = answer.workloads.find(({ id }) => id === first.limitedBy);
    const page = await site.open(t, "/forecast?growth=80");
    await shows(
      conclusion(page),
      `${first.cluster}/${first.name}, where ${nameOf(limiter)} breaks at ${breaks(first)}. ${first.why}`,
    );
    await conclusion(page).getByText("The linear method disagrees").click();
    for (const { disagreement } of answer.pools) await shows(conclusion(page), disagreement ?? "");
    await showsWithActions(page, "growth=80%25");
  });

  it("lists the workloads in the server's order, and those that do not grow apart", async (t) => {
    const answer = await site.api("forecast");
    const serving = answer.workloads.filter(({ role }) => role === "serving");
    const page = await site.open(t, "/forecast");
    await counts(workloads(page), serving.length);
    for (const [i, each] of serving.entries()) {
      const rate = each.peakRequestsPerSecond;
      for (const text of [
        `${nameOf(each)} ${each.cluster} ${breaks(each)}`,
        `${each.why} ${each.replicas} → ${each.wantedReplicas}`,
        rate === null ? "unknown +30% Peak fills" : `${amount(rate)}/s +30% ${amount(each.capacity.low)}`,
        `Serving ${each.roleReason}`,
      ])
        await shows(workloads(page).nth(i), text);
    }
    await page.getByText(`${answer.workloads.length - serving.length} workloads do not grow`).click();
    await shows(table(page, "Workloads that do not grow"), "Training It is a JobSet.");
  });

  it("charts the first to break, or the one that is chosen", async (t) => {
    const page = await site.open(t, "/forecast");
    async function charts(id) {
      const { history, workloads } = await site.api(`forecast?historyOf=${id}`);
      const workload = workloads.find((each) => each.id === history.id);
      for (const text of [
        `${nameOf(workload)} ${workload.cluster}/${workload.pool}`,
        `Limit ${amount(history.limit)}–${amount(history.hopefulLimit)}`,
        `Limit with actions ${amount(history.limitWithActions)}`,
        `Capacity today ${amount(history.capacityNow)}`,
        `Grown peak ${amount(history.grownPeak)}`,
        `Measured ${amount(history.past.at(-1).value)}`,
        `of ${workload.timeToReady.pods} pods`,
        workload.minReplicasBeforehand ? `minReplicas to ${workload.minReplicasBeforehand}` : "can stay",
      ])
        await shows(chosen(page), text);
      await shows(chosen(page), new RegExp(`Rolling update ${workload.rollingUpdate.outcome}`, "i"));
      await counts(chosen(page).locator("canvas"), 1);
    }
    await charts("first");
    const ocr = link(page, "docs/Deployment/ocr");
    await ocr.press("Enter");
    await hasParams(page, { historyOf: "prod-eu-west/docs/Deployment/ocr" });
    await charts("prod-eu-west/docs/Deployment/ocr");
    await shows(chosen(page), "Busy replicas");
    await hasFocus(ocr);
    assert.equal(await ocr.getAttribute("aria-current"), "true");
  });

  it("takes a horizon in place of the growth, with the band and the time to saturation", async (t) => {
    const { history } = await site.api("forecast?horizon=7d&historyOf=first");
    // The demo holds for the week, so its first pool is given a time here.
    const prepare = changing(({ horizonSeconds, pools, workloads }) => {
      if (horizonSeconds !== 7 * 86400) return;
      for (const row of [pools[0], workloads[0]]) row.secondsToSaturation = 5 * 3600;
    });
    const page = await site.open(t, "/forecast?growth=50&take=none", { prepare });
    await button(page, "Next 7 d").click();
    await hasParams(page, { horizon: "7d", growth: null, take: null });
    const time = "5 h";
    await shows(
      conclusion(page),
      `Time to saturation: ${time} by the 90% bound, and over 7 d by the forecast`,
    );
    await shows(pools(page).first(), time);
    await shows(workloads(page).first(), time);
    await shows(workloads(page).last(), "over 7 d");
    await counts(page.getByRole("slider"), 0);

    const plot = chosen(page).locator(".u-over");
    await plot.hover({ position: { x: (await plot.boundingBox()).width - 1, y: 50 } });
    const { value, upper } = history.forecast.at(-1);
    await shows(chosen(page), `Forecast ${amount(value)} Up to the 90% bound ${amount(upper)}`);
    await page.getByLabel("All history").check();
    await plot.hover({ position: { x: 0.6, y: 50 } });
    await shows(chosen(page), /Measured \d.* Feb 17/);

    await menu(page, "Method").selectOption("linear");
    await hasParams(page, { method: "linear", horizon: null });
    await counts(chosen(page), 0);
    await button(page, "Next 24 h").click();
    await hasParams(page, { method: null, horizon: "24h" });
    await shows(conclusion(page), "holds for 24 h");
  });

  it("says whether the rest survives the loss of a cluster or a node", async (t) => {
    const page = await site.open(t, "/forecast?growth=0");
    await menu(page, "Without").selectOption("cluster=prod-eu-west");
    assert.equal((await site.api("forecast?without=cluster=prod-eu-west")).without.survivesPeak, false);
    await shows(conclusion(page), "Without prod-eu-west, the rest does not survive today's peak.");
    await menu(page, "Without").selectOption("node");
    await page.getByRole("textbox").fill("research-a100-1");
    await page.keyboard.press("Enter");
    await hasParams(page, { without: "node=research-a100-1" });
    await hasFocus(menu(page, "Without"));
    await shows(conclusion(page), "Without research-a100-1, the rest survives today's peak and the growth.");
  });

  it("measures again when an action is switched, and keeps the page and the focus meanwhile", async (t) => {
    const { actions } = await site.api("forecast");
    const [route, second, ...others] = actions.filter(({ recommended }) => recommended);
    const nodes = actions.find(({ kind }) => kind === "add-nodes");
    assert.deepEqual([route.kind, second.kind, others], ["route", "route", []]);
    const page = await site.open(t, "/forecast");
    await showsWithActions(page, "");

    let release;
    const held = new Promise((resolve) => (release = resolve));
    await page.route(FORECAST, (request) => held.then(() => request.continue()));
    await switchOf(page, route).press("Space");
    await hasParams(page, { take: second.id });
    assert.equal(await switchOf(page, route).isChecked(), false);
    await counts(page.locator('[aria-busy="true"] canvas'), 1);
    release();
    await showsWithActions(page, `take=${second.id}`);
    await hasFocus(switchOf(page, route));

    await page.locator(".switches summary").click();
    await switchOf(page, nodes).check();
    await switchOf(page, route).check();
    const all = [route.id, second.id, nodes.id];
    assert.deepEqual(taken(page), all);
    const { history } = await showsWithActions(page, all.map((id) => `take=${id}`).join("&"));
    await shows(chosen(page), `Limit with actions ${amount(history.limitWithActions)}`);
    await shows(page.locator(".outcome"), `$${nodes.costPerMonth.toLocaleString("en")} a month`);
    await switchOf(page, nodes).uncheck();
    await hasParams(page, { take: null });

    await button(page, "All off").click();
    await hasParams(page, { take: "none" });
    assert.match((await download(page, button(page, "Markdown"))).text, /llama-70b/);
    await button(page, "Use the recommended").click();
    await hasParams(page, { take: null });
  });

  it("does not pass a throttled workload off as one that never breaks", async (t) => {
    const { id } = (await site.api("forecast")).actions.find(({ kind }) => kind === "throttle");
    const page = await site.open(t, `/forecast?take=${id}`);
    await shows(workloads(page).first(), "throttled");
    await shows(page.locator(".outcome"), "Some traffic is shed.");
  });

  it("forgets the switches when the scenario changes", async (t) => {
    const page = await site.open(t, "/forecast");
    for (const change of [
      () => page.getByRole("slider").fill("60"),
      () => page.getByLabel("The growth will pass").check(),
      () => menu(page, "Cluster").selectOption("prod-us-east"),
      () => menu(page, "Method").selectOption("workload"),
    ]) {
      await button(page, "All off").click();
      await hasParams(page, { take: "none" });
      await change();
      await hasParams(page, { take: null });
    }
  });

  it("recovers from a link to an action and a workload that are gone, in any language", async (t) => {
    for (const lang of ["ko", "en"]) {
      const page = await site.open(t, `/forecast?take=gone&historyOf=gone&lang=${lang}`, {
        expects: /status of 400/,
      });
      await hasParams(page, { take: null, historyOf: null });
      await settled(page);
      await counts(page.locator('.notice[data-tone="watch"]'), 2);
      await counts(page.getByRole("alert"), 0);
    }
  });

  it("keeps the page when a filter leaves out the chosen workload", async (t) => {
    const page = await site.open(t, "/forecast?historyOf=prod-eu-west/docs/Deployment/ocr", {
      expects: /status of 400/,
    });
    const before = await conclusion(page).elementHandle();
    await menu(page, "Cluster").selectOption("research");
    await shows(chosen(page), "vision/Deployment/eval-api");
    assert.ok(await before.evaluate((element) => element.isConnected));
  });

  it("draws a part of 2,000 workloads, with their names as text", async (t) => {
    const prepare = changing((answer) => {
      const [first] = answer.workloads;
      Object.assign(first, { workload: MARKUP, why: MARKUP });
      answer.actions[0].description = MARKUP;
      answer.workloads = Array.from({ length: 2000 }, (_, i) => ({ ...first, id: first.id + (i || "") }));
    });
    const page = await site.open(t, "/forecast", { prepare });
    await shows(page.locator(".workloads"), "Showing 15 of 2,000");
    await button(page.locator(".workloads"), "Show more").click();
    await counts(workloads(page), 30);
    for (const place of [conclusion(page), chosen(page), page.locator(".switches")])
      await shows(place, MARKUP);
    await counts(page.locator(".planted"), 0);
  });
});

describe("a fleet with pools of both methods, and no history", () => {
  const site = sharedSite(
    ...["-f", `known=${objectsFile([node("a", 2), servingPod("chat", "a")])}`],
    ...["-f", `known=${utilizationFile("a", 80)}`],
    ...["-f", `bare=${objectsFile([node("b", 1), pod("script", "b")])}`],
    ...["-f", `bare=${utilizationFile("b", 80)}`],
  );

  it("shows each pool by its own method, and says what it does not know", async (t) => {
    const answer = await site.api("forecast");
    assert.deepEqual(answer.pools.map(({ method }) => method).sort(), ["linear", "workload"]);
    const page = await site.open(t, "/forecast");
    await shows(pools(page).filter({ hasText: "bare" }), /bare linear .*unknown/);
    for (const action of answer.actions) {
      if (action.id) await counts(switchOf(page, action), 1);
      else await shows(page.getByRole("region", { name: "linear method" }), action.description);
    }
    await shows(chosen(page), /too little history.* Time to Ready unknown/);
    await shows(workloads(page), /unknown .*It is a Deployment/);
  });
});
