// Opens a review page with an empty cache, pans its graph, and prints the figures. `end2end/bench --calls` runs it.

import { json } from "node:stream/consumers";
import { chromium } from "@playwright/test";
import { findChromium } from "./support/chromium.mjs";

const { url, cookie } = await json(process.stdin);
const executablePath = findChromium();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
try {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 } });
  const [, name, value] = cookie.match(/(.*?)=(.*)/);
  await context.addCookies([{ name, value, url: new URL(url).origin }]);
  const page = await context.newPage();
  await page.goto(url, { waitUntil: "commit" });
  const ready = await page.waitForFunction(
    () => document.querySelector(".zoom:not([hidden])") && performance.now(),
  );
  const panning = await page.evaluate(async () => {
    const viewport = document.querySelector(".viewport");
    viewport.scrollIntoView();
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 100; ) {
      viewport.scrollBy(40, 40);
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - last);
      last = now;
    }
    const loaded = [
      ...performance.getEntriesByType("navigation"),
      ...performance.getEntriesByType("resource"),
    ];
    return {
      "ms until it shows": performance.getEntriesByName("first-contentful-paint")[0].startTime,
      "ms a frame while panning, p95": frames.sort((a, b) => a - b)[94],
      "kB transferred": loaded.reduce((sum, entry) => sum + entry.transferSize, 0) / 1000,
    };
  });
  console.log(JSON.stringify({ ...panning, "ms until it responds": await ready.jsonValue() }));
} finally {
  await browser.close();
}
