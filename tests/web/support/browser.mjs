import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before } from "node:test";
import { launchChromium, useFreshBuild } from "./chromium.mjs";
import { requirePackage } from "./packages.mjs";
import { startServer, until } from "./server.mjs";

/** A server and a browser, which the tests of the enclosing `describe` share. */
export function sharedSite(...flags) {
  const site = {};
  before(async () => Object.assign(site, await startSite(...flags)));
  after(() => site.stop?.());
  return site;
}

async function startSite(...flags) {
  const server = await startServer(...flags);
  const browser = await launchChromium().catch(async (error) => {
    await server.stop();
    throw error;
  });

  /**
   * Opens a page in a profile of its own. The test fails if the page logs an error, other than about the
   * requests that it `expects` to fail. `prepare` runs before it loads; the rest are Playwright's options.
   */
  async function open(test, path, { expects, prepare, base = server.url, ...options } = {}) {
    const defaults = { viewport: { width: 1440, height: 900 }, locale: "en-US", timezoneId: "UTC" };
    const context = await browser.newContext({ ...defaults, ...options });
    await useFreshBuild(context);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("console", (message) => {
      if (message.type() === "error" && !expects?.test(message.text())) errors.push(message.text());
    });
    test.after(async () => {
      await context.close();
      assert.deepEqual(errors, [], "the console has errors");
    });
    await prepare?.(page);
    await page.goto(base + path);
    return page;
  }

  return {
    url: server.url,
    open,
    api: async (path) => (await fetch(`${server.url}/api/v1/${path}`)).json(),
    stop: () => Promise.all([browser.close(), server.stop()]),
  };
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const menu = (scope, name) => scope.getByRole("combobox", { name, exact: true });
export const table = (scope, name) => scope.getByRole("table", { name, exact: true });

const squeeze = (text) => text.replace(/\s+/g, " ").trim();

/** Waits until it is the only match, and shows this text or pattern. */
export function shows(locator, expected) {
  return until(async () => {
    const text = squeeze(await locator.innerText());
    if (expected instanceof RegExp) assert.match(text, expected);
    else assert.ok(text.includes(expected), `${JSON.stringify(expected)} is not in ${JSON.stringify(text)}`);
  });
}

export function counts(locator, expected) {
  return until(async () => assert.equal(await locator.count(), expected));
}

/** Waits until the URL has these parameters; null is for one that must be absent. */
export function hasParams(page, expected) {
  return until(() => {
    const query = new URL(page.url()).searchParams;
    assert.deepEqual(
      Object.fromEntries(Object.keys(expected).map((name) => [name, query.get(name)])),
      expected,
    );
  });
}

export function hasFocus(locator) {
  return until(() => locator.evaluate((element) => element === document.activeElement));
}

/** Waits until the page has drawn its data. */
export async function settled(page) {
  await page.locator(".loaded").first().waitFor({ state: "attached" });
  await counts(page.locator('.loading, [aria-busy="true"]'), 0);
}

export async function download(page, control) {
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

/** Each file is [name, text]. */
export async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, text] of entries) transfer.items.add(new File([text], name));
    return transfer;
  }, files);
  await page.getByRole("heading", { level: 1 }).dispatchEvent("drop", { dataTransfer });
}

export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(requirePackage("axe-core").source);
  const { violations } = await page.evaluate(() =>
    window.axe.run({ resultTypes: ["violations"], preload: false }),
  );
  const serious = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}\n${nodes[0].failureSummary}`);
  assert.deepEqual(serious, [], page.url());
}
