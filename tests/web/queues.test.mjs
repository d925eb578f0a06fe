import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  assertAccessible,
  button,
  counts,
  download,
  hasFocus,
  hasParams,
  link,
  settled,
  sharedSite,
  shows,
  table,
} from "./support/browser.mjs";
import { idleHistoryFile, node, objectsFile, pod } from "./support/fleets.mjs";
import { flavor, queue, volcanoCluster, waitingWorkload } from "./support/queues.mjs";
import { scratchFile, startServer } from "./support/server.mjs";

const JOB = "nlp/JobSet/pretrain-encoder";
const NLP_QUOTA = "nlp:a100:nvidia.com/gpu";

const kpis = (page) => page.getByRole("list", { name: "Summary" });
const waiting = (page) => page.getByRole("region", { name: "Waiting jobs" });
const effect = (page) => page.getByRole("region", { name: "The effect of these quotas" });
const field = (page, address) => page.getByLabel(`Quota to try for ${address}`, { exact: true });
const row = (page, name) => table(page, "Quotas").getByRole("row", { name });

describe("the queues of the demo", () => {
  const site = sharedSite("--demo");

  async function openOn(t, flags, path, options) {
    const server = await startServer(...flags);
    const page = await site.open(t, path, { base: server.url, ...options });
    t.after(server.stop);
    return page;
  }

  it("has the tree, the findings, the checks and the free room, and exports them", async (t) => {
    const { findings } = await site.api("quota");
    const page = await site.open(t, "/waste");
    await link(page, "Queues").click();
    await shows(kpis(page), "Queues that borrow 1 Waiting jobs 1 GPUs waited for 16 Longest wait 3 h");
    await shows(row(page, /^training/), /Cohort 24 24 – – \(1 job\) 16 – \d+% 3 h$/);
    await shows(row(page, /^nlp/), /in training 16 8 – 8 \(1 job\) 16 – \d+% 3 h$/);
    await shows(row(page, /^vision in/), /8 16 8 – – 33% \d+% –$/);
    await shows(row(page, /^chat\/gpus/), "ResourceQuota 40 32");
    await shows(page.getByRole("main"), findings[0].message);
    await shows(table(page, "The largest pod that still fits"), "research A100-SXM4-80GB 6 of 40 4 1");
    const checks = page.getByRole("region", { name: "Ready to be shared" });
    await checks.getByText("research").click();
    await shows(checks, "Passed Cohorts Queues can borrow within a cohort");
    assert.match((await download(page, button(page, "CSV"))).text, /research,ClusterQueue,nlp,training/);
  });

  it("shows Volcano's queues, and tries a weight", async (t) => {
    const page = await openOn(t, ["-f", objectsFile(volcanoCluster())], "/queues");
    await shows(row(page, /^blue/), /weight 1, at most 12 4 8 4 –/);
    await shows(row(page, /^red/), /weight 3 12 0 – 4/);
    await field(page, "blue:weight").fill("3");
    await shows(effect(page), /blue 4 → 8/);
    await assertAccessible(page);
  });

  it("explains a job at a link of its own, by keyboard, and goes back", async (t) => {
    const { summary, remedies } = await site.api("explain?workload=JobSet/pretrain-encoder");
    const page = await site.open(t, "/queues");
    const drawer = page.getByRole("dialog", { name: JOB });
    await link(page, JOB).press("Enter");
    await hasParams(page, { job: `research/${JOB}` });
    await shows(drawer, `Quota ${summary}`);
    await shows(drawer, "Size 16 GPUs in 2 pods Waited 3 h Place 1 of 1 Can it ever fit Yes");
    for (const { description } of remedies) await shows(drawer, description);
    await shows(table(drawer, "In its way"), "vision/JobSet/pretrain-vit Its queue borrows vision 16 GPUs");
    await page.keyboard.press("Escape");
    await hasFocus(link(page, JOB));
    await page.goBack();
    await page.reload();
    await shows(drawer, summary);
    await page.goBack();
    await counts(drawer, 0);
  });

  it("tries a remedy's quota, and only ever reads", async (t) => {
    const methods = new Set();
    const prepare = (page) => page.on("request", (request) => methods.add(request.method()));
    const page = await site.open(t, `/queues?job=research/${JOB}`, { prepare });
    await link(page, "Try it").click();
    await hasParams(page, { job: null, setQuota: `${NLP_QUOTA}=24@research` });
    await hasFocus(effect(page));
    assert.equal(await field(page, NLP_QUOTA).inputValue(), "24");
    await shows(effect(page), "Nothing is changed in the cluster.");
    await shows(effect(page), "1 job would start now. 1 would be evicted. GPU-hours lost: 496.0.");
    await shows(table(page, "Before and after"), "nlp a100 16 → 24 16 → 24 24 → 32 8 → 24");
    await shows(table(page, "Would start"), JOB);
    await shows(table(page, "Would be evicted"), `vision/JobSet/pretrain-vit vision 16 GPUs 496.0 ${JOB}`);
    assert.deepEqual([...methods], ["GET"]);
  });

  it("simulates what is typed, in each cluster, until it is reset", async (t) => {
    const page = await site.open(t, "/queues");
    await field(page, NLP_QUOTA).fill("0");
    await shows(effect(page), /Lasting effect Risk .* 16 → 0/);
    await hasFocus(field(page, NLP_QUOTA));
    await field(page, "chat/gpus:nvidia.com/gpu").fill("48");
    await shows(effect(page), /chat\/gpus ResourceQuota 40 → 48.* 16 → 0/);
    await page.reload();
    await counts(effect(page).getByRole("status"), 2);
    await field(page, NLP_QUOTA).fill("");
    await hasParams(page, { setQuota: "chat/gpus:nvidia.com/gpu=48@prod-us-east" });
    await button(page, "Reset the quotas").click();
    await hasParams(page, { setQuota: null });
    await counts(effect(page), 0);
    assert.equal(await field(page, "chat/gpus:nvidia.com/gpu").inputValue(), "");
  });

  it("says what is wrong with an amount or a link, and keeps the rest", async (t) => {
    const page = await site.open(t, "/queues", { expects: /status of 400/ });
    await field(page, NLP_QUOTA).fill("-1");
    await shows(effect(page).getByRole("alert"), "is not an amount");
    await shows(waiting(page), JOB);
    for (const [job, text] of [
      ["research/nlp/Job/gone", /here is no Job\/gone/i],
      ["nonsense", "This link names no job."],
      ["research/vision/JobSet/pretrain-vit", "Not blocked"],
    ]) {
      await page.goto(`${site.url}/queues?job=${job}`);
      await shows(page.getByRole("dialog"), text);
    }
  });

  it("shows a limited viewer the other tenants as counts", async (t) => {
    const flags = ["--demo", "--listen-token-file", scratchFile("tokens", "of-nlp nlp\nof-vision vision\n")];
    const as = (token) => ({ extraHTTPHeaders: { Authorization: `Bearer ${token}` } });
    const nlp = await openOn(t, flags, `/queues?job=research/${JOB}`, as("of-nlp"));
    await shows(nlp.getByRole("dialog"), /In its way .*finetune-summaries.* 1 job of other tenants\./);
    assert.doesNotMatch(await nlp.content(), /vision|pretrain-vit/);
    await link(nlp, "Try it").click();
    await shows(effect(nlp), "Would be evicted 1 job of other tenants.");
    await shows(effect(nlp), "Evidence 1 job of another tenant.");
    assert.doesNotMatch(await nlp.content(), /other-\w+\/JobSet/);
    await shows(row(nlp, /^other-\w+ in training/), "Other tenant 8 16 8");
    await counts(nlp.getByRole("spinbutton"), 1);
    assert.doesNotMatch(await nlp.content(), /vision|pretrain-vit/);

    const vision = await openOn(t, flags, "/queues", as("of-vision"));
    await shows(waiting(vision), /^Waiting jobs 1 job of other tenants\.$/);
    await shows(kpis(vision), "Waiting jobs 1 GPUs waited for unknown Longest wait unknown");
    assert.doesNotMatch(await vision.content(), /nlp|pretrain-encoder/);
  });

  it("says when there is no quota and nobody waits", async (t) => {
    const page = await openOn(t, ["-f", objectsFile([node("a", 2), pod("p", "a")])], "/queues");
    await shows(page.getByRole("main"), /No GPU quota was found\..* No waiting job was found\./);
    await assertAccessible(page);
  });

  it("does not take jobs that were not read for none", async (t) => {
    const file = objectsFile([...flavor("h100", 8), ...queue("ml", { h100: 4 })]);
    const page = await openOn(t, ["-f", file], "/queues");
    await shows(row(page, /^ml/), /^ml 4 unknown unknown unknown unknown/);
    await shows(kpis(page), "Waiting jobs unknown");
    const metricsOnly = await openOn(t, ["-f", idleHistoryFile(pod("p", "a"))], "/queues");
    await settled(metricsOnly);
    assert.doesNotMatch(await metricsOnly.getByRole("main").innerText(), /Waiting jobs\s+0/);
  });

  it("shows that the cluster and the simulation disagree", async (t) => {
    const said =
      "couldn't assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor h100, 1 more needed";
    const objects = [
      ...flavor("h100", 8),
      ...queue("ml", { h100: 4 }),
      pod("p", "h100-1"),
      waitingWorkload("train", "ml", 1, said),
    ];
    const page = await openOn(t, ["-f", objectsFile(objects)], "/queues?job=ml/Workload/train");
    await shows(page.getByRole("dialog"), `The cluster says ${said}`);
    await shows(
      page.getByRole("dialog"),
      "It would start now. The cluster says otherwise, and its word stands.",
    );
    await assertAccessible(page);
  });
});

describe("300 queues and 2,000 waiting jobs", () => {
  const teams = Array.from({ length: 300 }, (_, i) => `team-${String(i).padStart(3, "0")}`);
  const quotasOf = (team) => (team === "team-299" ? { h100: 1, a100: 2 } : { h100: 1 });
  const file = objectsFile([
    ...flavor("h100", 8),
    ...flavor("a100", 8),
    pod("p", "h100-1"),
    ...teams.flatMap((team, i) => queue(team, quotasOf(team), `org-${Math.floor(i / 3)}`)),
    ...Array.from({ length: 2000 }, (_, i) => waitingWorkload(`job-${i}`, teams[i % teams.length], 6)),
  ]);
  const site = sharedSite("-f", file);

  it("counts them all, and draws a part", async (t) => {
    const page = await site.open(t, "/queues");
    await shows(
      kpis(page),
      "Queues and quotas 300 Queues that borrow 0 Waiting jobs 2,000 GPUs waited for 12,000",
    );
    await shows(page.getByRole("main"), "Showing 100 of 400");
    await counts(waiting(page).getByRole("link"), 25);
    await button(waiting(page), "Show more").click();
    await shows(waiting(page), "Showing 50 of 2,000");
  });

  it("finds the last queue under its cohort, edits one of its flavors and follows the line", async (t) => {
    const page = await site.open(t, "/queues");
    await page.getByRole("searchbox").fill("team-299");
    await hasParams(page, { search: "team-299" });
    await shows(table(page, "Quotas"), /org-99 Cohort 5 .* team-299 in org-99 3 .* a100 Flavor 2/);
    await counts(waiting(page).getByRole("link"), 6);
    await field(page, "team-299:a100:nvidia.com/gpu").fill("6");
    await shows(table(page, "Before and after").locator("tbody tr").first(), "team-299 a100 2 → 6");
    await shows(table(page, "Would start"), "6 GPUs");
    await assertAccessible(page);

    await waiting(page).getByRole("link").last().click();
    await shows(page.getByRole("dialog"), "Place 6 of 6 Can it ever fit No");
    await table(page, "Ahead of it").getByRole("link").first().click();
    await shows(page.getByRole("dialog"), "Place 1 of 6");
  });
});
