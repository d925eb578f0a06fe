// Times the web UI of a running server in Chromium, and prints one JSON object: node bench/ui.mjs URL
import { gzipSync } from "node:zlib";
import { launchChromium, useFreshBuild } from "../tests/web/support/chromium.mjs";

const LOADS = 3;
const FRAMES = 240;
const PIXELS_A_FRAME = 60;

// A view is usable once its own data is drawn. A page that has nothing to judge says so in a notice.
const VIEWS = {
  topology: { path: "?view=topology", usable: ".cell", scroller: ".topology" },
  explorer: {
    path: "?view=explorer",
    usable: ".explorer:has([role=treeitem]) [role=tabpanel]",
    scroller: ".tree",
  },
  list: { path: "?view=list", usable: ".gpu-link", scroller: ".list" },
  drawer: { path: "?view=list", click: ".gpu-link", usable: ".drawer .facts", scroller: ".drawer-body" },
  forecast: { path: "forecast", usable: ".room, .loaded > .notice", scroller: "html" },
  waste: { path: "waste", usable: ".ledger, .loaded > .notice", scroller: "html" },
};

/** In the page: the time of the first painted frame that shows `selector`, since navigation or `click`. */
async function timeUntilUsable({ usable, click }) {
  const frame = () => new Promise(requestAnimationFrame);
  const visible = async (selector) => {
    while (!document.querySelector(selector)?.checkVisibility()) {
      if (performance.now() > 120_000) throw new Error(`${selector} never came: ${document.body.innerText}`);
      await frame();
    }
    await frame();
    await frame();
    return document.querySelector(selector);
  };
  const target = click && (await visible(click));
  const start = click ? performance.now() : 0;
  target?.click();
  await visible(usable);
  return performance.now() - start;
}

/** In the page: the times between frames while it scrolls, turning round at each end. */
async function frameTimes({ scroller, frames, step }) {
  const element = document.querySelector(scroller);
  const times = [];
  let last = await new Promise(requestAnimationFrame);
  while (times.length < frames) {
    const before = element.scrollTop;
    element.scrollTop += step;
    if (element.scrollTop === before) step = -step;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

const round = (value) => Math.round(10 * value) / 10;
const quantile = (values, q) => round([...values].sort((a, b) => a - b)[Math.ceil(q * values.length) - 1]);

/** Every load has an empty browser cache. The first may also find the server's cache empty. */
async function measure(browser, base, view) {
  const loads = [];
  let frames;
  while (loads.length < LOADS) {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-US" });
    await useFreshBuild(context);
    const page = await context.newPage();
    await page.goto(base + view.path, { waitUntil: "commit" });
    loads.push(await page.evaluate(timeUntilUsable, view));
    if (loads.length === LOADS)
      frames = await page.evaluate(frameTimes, { ...view, frames: FRAMES, step: PIXELS_A_FRAME });
    await context.close();
  }
  return {
    usableMs: quantile(loads, 1),
    usableMedianMs: quantile(loads, 0.5),
    frameP95Ms: quantile(frames, 0.95),
  };
}

async function gzippedBytes(base) {
  let bytes = 0;
  for (const path of ["", "app.js", "app.css", "icon.svg"]) {
    bytes += gzipSync(Buffer.from(await (await fetch(base + path)).arrayBuffer())).length;
  }
  return bytes;
}

if (process.argv.length !== 3) {
  console.error("usage: node bench/ui.mjs URL");
  process.exit(2);
}
const base = process.argv[2].replace(/\/?$/, "/");
const result = { pageGzipBytes: await gzippedBytes(base), views: {} };
const browser = await launchChromium();
try {
  for (const [name, view] of Object.entries(VIEWS)) result.views[name] = await measure(browser, base, view);
} finally {
  await browser.close();
}
console.log(JSON.stringify(result, null, 2));
