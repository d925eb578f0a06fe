import assert from "node:assert/strict";
import { describe, it } from "node:test";
import {
  assertAccessible,
  button,
  download,
  hasParams,
  link,
  menu,
  settled,
  sharedSite,
  shows,
} from "./support/browser.mjs";

const MIG_GPU = "prod-us-east-a100-mig-1/0";
const PATHS = [
  "/",
  "/?view=topology",
  "/?view=list&state=idle,error,unavailable",
  "/?node=research-a100-6&tab=health",
  `/?gpu=${MIG_GPU}`,
  `/?view=list&gpu=${MIG_GPU}`,
  "/forecast",
  "/forecast?horizon=7d&without=cluster=prod-eu-west",
  "/forecast?method=linear",
  "/waste",
  "/queues?setQuota=nlp:a100:nvidia.com/gpu=24@research",
  "/queues?job=research/nlp/JobSet/pretrain-encoder",
  "/assess",
  "/assess?tab=map",
  "/assess?tab=differences&harmless=true",
  "/cpu",
];

describe("the look and the languages", () => {
  const site = sharedSite("--demo");

  async function visitAll(t, options, check) {
    const page = await site.open(t, PATHS[0], options);
    for (const path of PATHS) {
      if (path !== PATHS[0]) await page.goto(site.url + path);
      await settled(page);
      await check(page);
    }
  }

  const overflow = (page) =>
    page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll(".drawer-body")].reduce(
        (most, element) => Math.max(most, element.scrollWidth - element.clientWidth),
        0,
      ),
    );

  for (const colorScheme of ["light", "dark"]) {
    it(`has no serious accessibility violation in ${colorScheme}`, (t) =>
      visitAll(t, { colorScheme }, assertAccessible));
  }

  for (const locale of ["en-US", "ko-KR"]) {
    it(`fits 400 px in ${locale}`, (t) =>
      visitAll(t, { locale, viewport: { width: 400, height: 800 } }, async (page) => {
        assert.equal(await overflow(page), 0, page.url());
      }));
  }

  it("follows the system's theme until one is chosen, and remembers that", async (t) => {
    const page = await site.open(t, "/", { colorScheme: "dark" });
    const isWhite = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)");
    assert.equal(await isWhite(), false);
    await menu(page, "Theme").selectOption("light");
    await page.reload();
    assert.equal(await isWhite(), true);
    await page.emulateMedia({ colorScheme: "light" });
    await menu(page, "Theme").selectOption("dark");
    assert.equal(await isWhite(), false);
  });

  it("takes the language from the URL, else the saved choice, else the browser", async (t) => {
    const page = await site.open(t, "/inventory", { locale: "ko-KR" });
    const lang = () => page.locator("html").getAttribute("lang");
    await shows(
      page.locator(".kpis"),
      /^노드 \d+ 총 GPU \d+ 가동 \d+ 유휴 점유 \d+ 미할당 \d+ 오류 \d+ .*가동률/,
    );
    await shows(page.getByRole("group", { name: "보기" }), "익스플로러 토폴로지 목록");
    assert.equal(await lang(), "ko");

    await menu(page, "언어").selectOption("zh");
    await hasParams(page, { lang: "zh" });
    await page.goto(`${site.url}/inventory`);
    await shows(page.getByRole("heading", { level: 1 }), "GPU 清单");
    assert.equal(await lang(), "zh-Hans");

    await page.goto(`${site.url}/inventory?lang=en`);
    await link(page, "Forecast").click();
    await shows(page.getByRole("heading", { level: 1 }), "Capacity forecast");
    assert.equal(await page.title(), "Forecast · gpuplan");
  });

  for (const [lang, script] of [
    ["zh", /\p{Script=Han}/u],
    ["ko", /\p{Script=Hangul}/u],
  ]) {
    it(`has the server's sentences and the reports in ${lang} too`, async (t) => {
      const page = await site.open(t, `/forecast?lang=${lang}`);
      await shows(page.locator(".items p").first(), script);
      assert.match((await download(page, button(page, "Markdown"))).text, script);
      await page.goto(`${site.url}/waste?lang=${lang}`);
      await shows(page.locator(".items p").first(), script);
      await page.goto(`${site.url}/queues?lang=${lang}&job=research/nlp/JobSet/pretrain-encoder`);
      await shows(page.locator(".items p").first(), script);
      await shows(page.locator(".explanation .conclusion p"), script);
    });
  }
});
