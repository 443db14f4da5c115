import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { approveButton, openLive, region, state, step } from "../support/console.js";
import { email, renewal, task } from "../support/proposals.js";
import { expect, NO_SCRIPT, PHONE, test } from "../support/test.js";

async function expectAccessible(page: Page, within = "html") {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().include(within).analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize()?.width);
}

test("a failed check shows approved beside found, and offers the rest again", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  await demo.crm("POST", "/faults", { operation: "update_opportunity", fault: "extra_write" });
  const page = await browse("owner", PHONE);
  await page.goto(plan.review_url);
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Stopped");
  const amount = page.locator("#effect-update").getByRole("row", { name: /Amount/ });
  await expect(amount.getByRole("cell")).toHaveText(["$120,000", /\$121,000/]);
  const lines = region(page, "Outcome").getByRole("listitem");
  await expect(lines).toHaveText(["Done: Discount 0% → 8%", "Not done: Email to Northwind"]);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Propose the rest again" }).click();
  await expect(region(page, "Where it comes from")).toContainText("is already done");
  await expect(approveButton(page)).toHaveText("Approve 1 email");
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");
  expect((await demo.operations()).filter((name) => name === "send_email")).toHaveLength(1);
});

test("a step that made a record names it, as its receipt does", async ({ demo, browse }) => {
  const plan = await demo.propose({
    purpose: "Follow up",
    steps: [...renewal().steps.slice(0, 3), task("task", "Call the buyer")],
  });
  const page = await browse("owner");
  await page.goto(plan.review_url);
  await expect(region(page, "What it does")).not.toContainText("New record");
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");

  const answer = await page.request.get(demo.api(`/receipts?plan=${plan.id}&event=checked`));
  const receipts: { step: string; records: string[] }[] = (await answer.json()).items;
  const id = receipts.find((receipt) => receipt.step === "task")?.records.at(-1);
  await expect(page.locator("#effect-task")).toContainText(`New record${id}`);
  await expect(page.locator("#effect-update")).not.toContainText("New record");
});

test("one press proposes an undo, without JavaScript", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  const page = await browse("owner", NO_SCRIPT);
  await page.goto(plan.review_url);
  await approveButton(page).click();
  await demo.asAgent("GET", `/plans/${plan.id}?wait=30`);
  await page.goto(plan.review_url);
  await page.getByRole("button", { name: "Propose an undo" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Undo: set the discount to 0%");
  await expect(region(page, "Where it comes from")).toContainText("“Email to Northwind” cannot be undone.");
  await expect(page.locator(".byline")).toContainText("Asked for by Olive Brandt");
  expect(await demo.writes()).toHaveLength(2);

  const undo = new URL(page.url()).pathname.split("/").pop();
  await approveButton(page).click();
  expect((await demo.asAgent("GET", `/plans/${undo}?wait=30`)).state).toBe("completed");
  expect((await demo.writes()).at(-1)?.input).toEqual({ id: "renewal", discount_percent: 0 });
});

test("an unconfirmed step reads so, and a manager settles it", async ({ demo, browse }) => {
  const plan = await demo.propose({ purpose: "Say hello", steps: [email()] });
  await demo.crm("POST", "/faults", { operation: "send_email", fault: "drop_reply" });
  for (const operation of ["send_email", "get_request"])
    await demo.crm("POST", "/faults", { operation, fault: "unavailable", times: 100 });
  const [owner, manager] = [await browse("owner"), await browse("manager")];
  await owner.goto(plan.review_url);
  await approveButton(owner).click();
  await expect(state(owner)).toHaveText("Unconfirmed, checking");
  await expect(region(owner, "Receipts").getByText("is unconfirmed")).toHaveCount(3);
  await expect(owner.getByRole("button", { name: "Settle…" })).toHaveCount(0);

  await manager.goto(plan.review_url);
  await manager.getByRole("button", { name: "Stop…" }).click();
  await manager.getByRole("dialog").getByLabel("Reason").fill("I will look myself");
  await manager.getByRole("button", { name: "Stop the plan" }).click();
  await openLive(manager, demo.page());
  await region(manager, "Needs you").locator(`#plan-${plan.id}`).getByRole("link").click();
  await expect(region(manager, "Unconfirmed")).toContainText("Sent at");
  await manager.getByRole("button", { name: "Settle…" }).click();
  await manager.getByLabel("It happened").check();
  await manager.getByRole("dialog").getByLabel("Reason").fill("It is in the CRM's outbox");
  await expectAccessible(manager, ".dialog:popover-open");
  await manager.getByRole("button", { name: "Record what I found" }).click();

  await expect(step(owner, "send")).toContainText("Done");
  await expect(region(owner, "Outcome")).toContainText("A manager has since found that it happened.");
  expect(await demo.operations()).toEqual(["send_email"]);
});
