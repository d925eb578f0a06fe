import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { once } from "node:events";
import { describe, it } from "node:test";
import {
  assertAccessible,
  button,
  counts,
  download,
  hasParams,
  link,
  settled,
  sharedSite,
  shows,
} from "./support/browser.mjs";
import { node, objectsFile } from "./support/fleets.mjs";
import { scratchFile, startServer } from "./support/server.mjs";

const DATA = /ui\/v1\/(status|inventory|map|forecast|waste)/;
const FAILED_REQUEST = /^Failed to load resource/;
const PROBLEM = { message: "Prometheus did not answer.", remedy: "Check that it is running." };

describe("loading, failure and refresh", () => {
  const site = sharedSite("--demo");

  async function serve(t, ...flags) {
    const server = await startServer(...flags);
    t.after(server.stop);
    return server;
  }
  const becomeVisible = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

  it("says that it is loading, and waits by itself for a server that is starting", async (t) => {
    const json = { error: { message: "The clusters are being read.", remedy: "Wait." } };
    const starting = (route) => route.fulfill({ status: 503, headers: { "Retry-After": "1" }, json });
    const page = await site.open(t, "/forecast", {
      expects: FAILED_REQUEST,
      prepare: (page) => page.route(/ui\/v1/, starting),
    });
    await shows(page.getByRole("status"), "Loading… The clusters are being read.");
    await page.unroute(/ui\/v1/);
    await page.locator(".conclusion").waitFor();
    await page.getByText("Sample data", { exact: true }).waitFor();
  });

  for (const path of ["/", "/inventory", "/forecast", "/waste"]) {
    it(`shows the error, the remedy and Retry on ${path}`, async (t) => {
      const prepare = (page) =>
        page.route(DATA, (route) => route.fulfill({ status: 503, json: { error: PROBLEM } }));
      const page = await site.open(t, path, { expects: FAILED_REQUEST, prepare });
      await shows(page.getByRole("alert"), `${PROBLEM.message} ${PROBLEM.remedy}`);
      await assertAccessible(page);
      await page.unroute(DATA);
      await button(page, "Retry").click();
      await settled(page);
      await counts(page.getByRole("alert"), 0);
    });
  }

  it("has something to say about a proxy's error page, a failed export and a bad link", async (t) => {
    const page = await site.open(t, "/forecast?growth=lots", { expects: FAILED_REQUEST });
    await shows(page.getByRole("alert"), "lots");
    await link(page, "Reset this page").click();
    await page.locator(".conclusion").waitFor();
    await page.route(/output=/, (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), {
      times: 1,
    });
    await button(page, "CSV").click();
    await shows(page.getByRole("alert"), "status 502. Try again.");
    assert.match((await download(page, button(page, "Retry"))).text, /breaksAtGrowth/);
  });

  it("says when nothing matches, and when there are no GPUs at all", async (t) => {
    const page = await site.open(t, "/?search=no-such-gpu");
    for (const view of ["Explorer", "List"]) {
      await page.getByText("No GPU matches these filters.").waitFor();
      await button(page, view).click();
    }
    await link(page, "Clear filters").click();
    await shows(page.locator(".list-count"), "160 GPUs");

    const cpuOnly = { ...node("cpu-1", 0), metadata: { name: "cpu-1" } };
    const { url } = await serve(t, "-f", objectsFile([cpuOnly]));
    await page.goto(url);
    await shows(page.locator(".status .notice"), "No GPUs were found.");
    await page.goto(`${url}/inventory`);
    await shows(page.locator(".view"), "No GPUs were found. Run gpuplan doctor");
  });

  it("keeps the figures while the server is away, and recovers", async (t) => {
    const server = await serve(t, "--demo");
    const page = await site.open(t, "/inventory", { base: server.url, expects: FAILED_REQUEST });
    await settled(page);
    await page.getByText("Sample data").waitFor();
    await server.stop();
    await button(page, "Refresh").click();
    await shows(page.getByRole("alert").first(), "The server cannot be reached. Check your connection");
    await counts(page.getByRole("alert"), 1);
    await shows(page.locator(".kpis"), "Total GPUs 160");

    await serve(t, "-f", objectsFile([node("other", 4)]), "--listen", new URL(server.url).host);
    await becomeVisible(page);
    await shows(page.locator(".kpis"), "Total GPUs 4");
    await counts(page.getByRole("alert"), 0);
    await counts(page.getByText("Sample data"), 0);
  });

  it("polls, reloads in place when the data is newer, and marks it stale", async (t) => {
    const page = await site.open(t, "/?view=list", { prepare: (page) => page.clock.install() });
    await settled(page);
    await page.getByText("Sample data").waitFor();
    const list = page.getByRole("region", { name: "List" });
    await list.evaluate((element) => element.scrollTo(0, 900));
    const row = await page.locator('[aria-rowindex="40"]').elementHandle();

    const meta = await (await fetch(`${site.url}/ui/v1/meta`)).json();
    const json = {
      ...meta,
      generation: meta.generation + 1,
      ageSeconds: 600,
      stale: true,
      staleReasons: [PROBLEM.message],
    };
    await page.route(/ui\/v1\/meta/, (route) => route.fulfill({ json }));
    await page.route(/ui\/v1\/inventory/, async (route) => {
      const reply = await (await route.fetch()).json();
      await route.fulfill({
        json: { ...reply, gpus: reply.gpus.map((gpu) => ({ ...gpu, powerWatts: 999 })) },
      });
    });
    await page.clock.fastForward(11_000);
    await shows(page.locator('[aria-rowindex="40"]'), "999 W");
    await shows(page.locator(".notice"), new RegExp(`This data is stale.*${PROBLEM.message}`));
    await shows(page.getByRole("banner"), "Read 10 min ago");
    assert.equal(await list.evaluate((element) => element.scrollTop), 900);
    assert.ok(await row.evaluate((element) => element.isConnected), "the rows were updated, not replaced");
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });

  it("asks for a token, sends it with exports too, and keeps it only in the tab", async (t) => {
    const token = "a-token-for-the-browser-tests-0123456789";
    const server = await serve(t, "--demo", "--listen-token-file", scratchFile("tokens", `${token}\n`));
    const page = await site.open(t, "/?state=idle", { base: server.url, expects: /status of 401/ });
    const signIn = async (text) => {
      await page.getByLabel("Token").fill(text);
      await page.keyboard.press("Enter");
    };
    await signIn("wrong");
    await shows(page.getByRole("alert"), "refused that token");
    await assertAccessible(page);
    await signIn(token);
    await shows(page.locator(".list-count"), "10 GPUs");
    await page.reload();
    assert.match((await download(page, button(page, "Export CSV"))).text, /idle/);
    assert.ok(!(page.url() + (await page.evaluate(() => JSON.stringify(localStorage)))).includes(token));
    await button(page, "Sign out").click();
    await page.getByRole("heading", { name: "This server needs a token" }).waitFor();
  });

  it("tells a viewer who is limited to a namespace, and shows the others under aliases", async (t) => {
    const token = "a-token-for-one-namespace-0123456789";
    const server = await serve(
      t,
      "--demo",
      "--listen-token-file",
      scratchFile("tokens", `${token} vision\n`),
    );
    const page = await site.open(t, "/waste", { base: server.url, expects: /status of 401/ });
    await page.getByLabel("Token").fill(token);
    await button(page, "Sign in").click();
    await shows(page.getByRole("main"), /Your access is limited to vision\..* other-\w+/);
    assert.doesNotMatch(await page.content(), /llama|nlp/);
  });

  it("works under a proxy's path prefix", async (t) => {
    const proxy = createServer((incoming, outgoing) => {
      const [, path] = /^\/tools\/gpus(\/.*)/.exec(incoming.url) ?? [];
      if (!path) return outgoing.writeHead(404).end();
      const headers = { ...incoming.headers, host: new URL(site.url).host };
      request(site.url + path, { headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      ).end();
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => {
      proxy.close();
      proxy.closeAllConnections();
    });
    const page = await site.open(t, "/tools/gpus/", { base: `http://127.0.0.1:${proxy.address().port}` });
    await link(page, "Inventory").click();
    await page.locator(".cell").first().click();
    await hasParams(page, { view: "topology" });
    await button(page, "Close").click();
    await link(page, "Forecast").click();
    await page.reload();
    await page.locator(".conclusion").waitFor();
    assert.equal(new URL(page.url()).pathname, "/tools/gpus/forecast");
  });
});
