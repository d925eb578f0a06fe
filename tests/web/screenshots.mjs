// Takes the manual's pictures from the demo. Given a folder, it writes each there instead, light and dark.
import { join } from "node:path";
import { settled } from "./support/browser.mjs";
import { launchChromium } from "./support/chromium.mjs";
import { ROOT, startServer } from "./support/server.mjs";

const PICTURES = [
  { name: "status", path: "/", height: 860 },
  { name: "status-report", path: "/api/v1/status?output=html", width: 1000, height: 1250 },
  { name: "inventory", path: "/inventory?gpu=research-a100-4/0&tab=history", height: 820, scheme: "dark" },
  { name: "topology", path: "/inventory?view=topology", height: 900 },
  { name: "forecast", path: "/forecast", height: 860 },
  { name: "waste", path: "/waste?window=7d", height: 900 },
  { name: "queues", path: "/queues?setQuota=nlp:a100:nvidia.com/gpu=24@research", height: 985 },
  { name: "assess", path: "/assess?tab=map&cluster=research", height: 520 },
  { name: "cpu", path: "/cpu", height: 1050 },
];

const folder = process.argv[2];
const [server, browser] = await Promise.all([startServer("--demo"), launchChromium()]);

async function take({ path, width = 1360, height }, colorScheme, file) {
  const viewport = { width, height };
  const page = await browser.newPage({ viewport, colorScheme, locale: "en-US", timezoneId: "UTC" });
  if (path.startsWith("/api/")) {
    await page.setContent(await (await fetch(server.url + path)).text());
  } else {
    await page.goto(server.url + path, { waitUntil: "networkidle" });
    await settled(page);
  }
  await page.screenshot({ path: file });
  await page.close();
}

for (const picture of PICTURES) {
  if (folder) {
    for (const scheme of ["light", "dark"])
      await take(picture, scheme, join(folder, `${picture.name}-${scheme}.png`));
  } else {
    await take(picture, picture.scheme ?? "light", join(ROOT, "docs/images", `${picture.name}.png`));
  }
}
await Promise.all([browser.close(), server.stop()]);
