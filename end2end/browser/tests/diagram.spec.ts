import type { Page } from "@playwright/test";
import { openLive, region, step } from "../support/console.js";
import { renewalFromNote, task } from "../support/proposals.js";
import { expect, NO_SCRIPT, PHONE, test } from "../support/test.js";

const litSteps = (page: Page) =>
  page.locator("[data-step].lit").evaluateAll((steps) => steps.map((each) => each.dataset.step).sort());
const drawnWidth = async (page: Page) => (await page.locator("#drawing").boundingBox())?.width ?? 0;

test("selecting a step lights what feeds it and shows its details, with or without JavaScript", async ({
  demo,
  browse,
}) => {
  const plan = await demo.propose(renewalFromNote);
  for (const options of [{}, NO_SCRIPT]) {
    const page = await browse("owner", options);
    await (options === NO_SCRIPT ? page.goto(plan.review_url) : openLive(page, plan.review_url));
    await expect(step(page, "note")).toHaveClass(/on-trail/);
    await step(page, "sentiment").click();
    await expect(page).toHaveURL(/\?step=sentiment/);
    await expect(region(page, "Selected step")).toContainText("Relationship note");
    expect(await litSteps(page)).toEqual(expect.arrayContaining(["note", "sentiment"]));
    await expect(step(page, "send")).toHaveClass(/dim/);

    await page.getByRole("link", { name: "List", exact: true }).click();
    await expect(page.locator("#step-list > li")).toHaveCount(plan.steps.length);
    await expect(page.locator("#step-discount")).toContainText("Rests on");
  }
});

test("the diagram fits at first, zooms and pans, and leaves the page's scrolling alone", async ({
  demo,
  browse,
}) => {
  const page = await browse("owner", { viewport: { width: 1440, height: 700 } });
  await openLive(page, (await demo.propose(renewalFromNote)).review_url);
  const viewport = page.locator(".viewport");
  const overflow = () => viewport.evaluate((box) => box.scrollWidth - box.clientWidth);
  const fitted = await drawnWidth(page);
  expect(await overflow()).toBe(0);
  expect(fitted / Number(await page.locator("#drawing").getAttribute("width"))).toBeGreaterThan(0.9);

  await viewport.hover();
  await page.mouse.wheel(0, 60);
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
  expect(await drawnWidth(page)).toBe(fitted);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect.poll(() => drawnWidth(page)).toBeGreaterThan(fitted * 1.1);
  await page.getByRole("button", { name: "Zoom in" }).click();
  const zoomed = await drawnWidth(page);
  expect(zoomed).toBeGreaterThan(fitted * 1.4);

  const left = await viewport.evaluate((box) => box.scrollLeft);
  const box = await viewport.boundingBox();
  await viewport.hover();
  await page.mouse.down();
  await page.mouse.move(Number(box?.x) + 100, Number(box?.y) + 100, { steps: 3 });
  await page.mouse.up();
  expect(await viewport.evaluate((box) => box.scrollLeft)).toBeGreaterThan(left);
  await expect(page).not.toHaveURL(/step=/);

  await step(page, "update").click();
  await expect(region(page, "Selected step")).toContainText("Discount");
  expect(await drawnWidth(page)).toBe(zoomed);
  await page.getByRole("button", { name: "Fit" }).click();
  expect(await overflow()).toBe(0);
});

test("the diagram is one tab stop, and the arrow keys walk it", async ({ demo, browse }) => {
  const page = await browse("owner");
  await openLive(page, `${(await demo.propose(renewalFromNote)).review_url}?step=update`);
  await expect(page.locator("[data-step]:not([tabindex='-1'])")).toHaveCount(1);
  await step(page, "update").focus();
  await page.keyboard.press("ArrowDown");
  await expect(step(page, "send")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(region(page, "Selected step")).toContainText("buyer@northwind.example");
  expect(await litSteps(page)).toEqual(
    expect.arrayContaining(["deal", "discount", "note", "send", "update"]),
  );
  await expect(step(page, "send")).toBeFocused();

  await page.keyboard.press("ArrowRight");
  await expect(step(page, "_verify")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(page).not.toHaveURL(/step=/);
  expect(await litSteps(page)).toEqual([]);
});

test("steps that a large plan has not drawn yet are reached by key, pointer and link", async ({
  demo,
  browse,
}) => {
  const steps = Array.from({ length: 60 }, (_, n) => [
    { id: `wait${n}`, wait: "1m" },
    task(`task${n}`, `Call ${n}`),
  ]);
  const plan = await demo.propose({ purpose: "Call again and again", steps: steps.flat() });
  const page = await browse("owner");
  await openLive(page, plan.review_url);
  const isDrawn = (id: string) =>
    step(page, id).evaluate((shape) => shape.checkVisibility({ contentVisibilityAuto: true }));
  await expect.poll(() => isDrawn("wait0")).toBe(true);
  expect(await isDrawn("task59")).toBe(false);

  const tile = page.locator(".tile").nth(2);
  await tile.locator("[data-step]").last().focus();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator(".tile").nth(3).locator(":focus")).toBeInViewport();

  await openLive(page, `${plan.review_url}?step=task59#steps`);
  await expect(step(page, "task59")).toBeInViewport();
  expect(await isDrawn("task59")).toBe(true);

  const plain = await browse("owner", NO_SCRIPT);
  await plain.goto(plan.review_url);
  await step(plain, "task59").click();
  await expect(region(plain, "Selected step")).toContainText("Call 59");
  await plain.goto(`${plan.review_url}#effect-task59`);
  await expect(plain.locator("#effect-task59").getByText("Call 59")).toBeInViewport();
});

test("two fingers zoom the diagram, and not the page", async ({ demo, browse }) => {
  const page = await browse("owner", PHONE);
  await openLive(page, (await demo.propose(renewalFromNote)).review_url);
  await page.locator(".viewport").scrollIntoViewIfNeeded();
  const y = Number((await page.locator(".viewport").boundingBox())?.y) + 100;
  const before = await drawnWidth(page);
  const screen = await page.context().newCDPSession(page);
  for (const [type, spread] of [
    ["touchStart", 40],
    ["touchMove", 70],
    ["touchMove", 100],
  ] as const) {
    await screen.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: [
        { x: 180 - spread, y },
        { x: 180 + spread, y },
      ],
    });
  }
  await expect.poll(() => drawnWidth(page)).toBeGreaterThan(before * 1.3);
  expect(await page.evaluate(() => visualViewport?.scale)).toBe(1);
});
