import {
  approveButton,
  connection,
  fillRejection,
  openLive,
  region,
  state,
  step,
} from "../support/console.js";
import { BUYER, renewal, renewalFromNote } from "../support/proposals.js";
import { expect, NO_SCRIPT, test } from "../support/test.js";

test("a review link leads through signing in to approving, and the plan runs live", async ({
  demo,
  browse,
}) => {
  const plan = await demo.propose(renewal());
  await demo.crm("POST", "/faults", { operation: "send_email", fault: "hold" });
  const page = await browse(null);
  await page.goto(plan.review_url);
  await page.getByLabel("Email").fill(demo.info.people.owner.email);
  await page.getByLabel("Password").fill(demo.info.people.owner.password);
  await page.getByRole("button", { name: "Sign in" }).click();

  await expect(page).toHaveURL(plan.review_url);
  await expect(region(page, "Consequences")).toContainText("1 email");
  await expect(region(page, "What it does")).toContainText(BUYER);
  await expect(region(page, "What it does")).toContainText("0% → 8%");
  expect(await demo.writes()).toEqual([]);

  await approveButton(page).click();
  await expect(step(page, "update")).toContainText("Verified");
  await expect(step(page, "send")).toContainText("Running");
  await expect(connection(page)).toHaveText("Live");
  const shape = await step(page, "send").elementHandle();
  const place = await page.locator("#shape-send").getAttribute("transform");

  await demo.crm("GET", "/held?at_least=1");
  await demo.crm("POST", "/release");
  await expect(state(page)).toHaveText("Completed");
  expect(await shape?.evaluate((kept) => kept.isConnected && kept.textContent)).toContain("Verified");
  await expect(page.locator("#shape-send")).toHaveAttribute("transform", String(place));
  await expect(connection(page)).toHaveText("");
  expect(await demo.operations()).toEqual(["update_opportunity", "send_email"]);
});

test("approving and rejecting work without JavaScript", async ({ demo, browse, expectedErrors }) => {
  expectedErrors.push(/422/);
  const page = await browse("owner", NO_SCRIPT);
  const unwanted = await demo.propose(renewal({ discount: 20 }));
  await page.goto(unwanted.review_url);
  await expect(page.locator("time").first()).toContainText("UTC");
  await (await fillRejection(page, "  ")).click();
  await expect(page.getByRole("alert")).toContainText("Your rejection was not recorded");
  await page.getByRole("dialog").getByLabel("Reason").fill("Too generous");
  await page.getByRole("button", { name: "Reject the plan" }).click();
  await expect(state(page)).toHaveText("Rejected");
  expect((await demo.plan(unwanted)).decisions).toMatchObject([{ reason: "Too generous" }]);

  const wanted = await demo.propose(renewal());
  await page.goto(wanted.review_url);
  await approveButton(page).click();
  await expect.poll(async () => (await demo.plan(wanted)).state).toBe("completed");
  expect(await demo.operations()).toEqual(["update_opportunity", "send_email"]);
});

test("a second approval arrives without disturbing what the manager is typing", async ({ demo, browse }) => {
  const plan = await demo.propose(renewalFromNote);
  const [owner, manager] = [await browse("owner"), await browse("manager")];
  await openLive(manager, plan.review_url);
  await manager.getByText("The agent’s own account").click();
  await fillRejection(manager, "I am not sure th");

  await owner.goto(plan.review_url);
  await approveButton(owner).click();
  await expect(region(manager, "Decision")).toContainText("✓ Approved");
  await expect(manager.getByRole("dialog").getByLabel("Reason")).toHaveValue("I am not sure th");
  await expect(manager.getByRole("dialog").getByLabel("Reason")).toBeFocused();
  await expect(manager.locator("#story")).toHaveAttribute("open");
  expect(await demo.writes()).toEqual([]);

  // A click beside the dialog must not reach the button under it.
  const covered = await approveButton(manager).boundingBox();
  await manager.mouse.click(Number(covered?.x) + 20, Number(covered?.y) + 20);
  await expect(manager.getByRole("dialog")).toBeVisible();
  await manager.keyboard.press("Escape");
  await approveButton(manager).click();
  await expect(state(owner)).toHaveText("Completed");
});

test("an approval can be withdrawn before the plan runs", async ({ demo, browse }) => {
  const plan = await demo.propose(renewalFromNote);
  const page = await browse("owner");
  await page.goto(plan.review_url);
  await approveButton(page).click();
  await page.getByRole("button", { name: "Withdraw…" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("I spoke too soon");
  await page.getByRole("button", { name: "Withdraw my approval" }).click();
  await expect(region(page, "Outcome")).toContainText("withdrawn");
  expect((await demo.plan(plan)).stop_reason).toBe("authority_changed");
});

test("the review page is small, and shows times in the viewer's zone", async ({ demo, browse }) => {
  const page = await browse("owner");
  await openLive(page, (await demo.propose(renewalFromNote)).review_url);
  const transferred = await page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).transferSize ?? 0), 0),
  );
  expect(transferred).toBeGreaterThan(20_000);
  expect(transferred).toBeLessThan(200_000);

  const time = page.locator("time").first();
  const instant = new Date(String(await time.getAttribute("datetime")));
  await expect(time).toContainText(
    instant.toLocaleTimeString("en-GB", { timeZone: "Asia/Tokyo", timeStyle: "short" }),
  );
});
