import { approveButton, openLive, region, state, step } from "../support/console.js";
import { renewal } from "../support/proposals.js";
import { expect, test } from "../support/test.js";

test("stale evidence is explained at its step, and one press refreshes it", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  const page = await browse("owner");
  await page.goto(plan.review_url);
  await page.getByRole("button", { name: "Make this plan go stale" }).click();
  await expect(page.getByText("a colleague has just changed")).toBeVisible();
  await approveButton(page).click();

  await expect(state(page)).toHaveText("Stopped");
  await expect(step(page, "update")).toContainText("Stopped here");
  await expect(page.locator("#stop-callout")).toContainText("changed");
  await expect(step(page, "send")).toContainText("Not done");
  await expect(region(page, "Outcome")).toContainText("Nothing was changed or sent");
  expect((await demo.plan(plan)).stop_reason).toBe("evidence_stale");
  expect(await demo.writes()).toEqual([]);

  await page.getByRole("button", { name: "Refresh evidence" }).click();
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");
});

test("the emergency stop ends a running plan, shows everywhere, and is lifted", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  await demo.crm("POST", "/faults", { operation: "update_opportunity", fault: "hold" });
  const [owner, manager] = [await browse("owner"), await browse("manager")];
  await manager.goto(demo.page());
  await manager.getByRole("link", { name: "Emergency stop" }).click();
  await manager.getByLabel("Reason").fill("The agent is misbehaving");
  await owner.goto(plan.review_url);
  await approveButton(owner).click();
  await demo.crm("GET", "/held?at_least=1");

  await manager.getByRole("button", { name: "Stop now" }).click();
  await expect(manager.getByRole("alert")).toContainText("The agent is misbehaving");
  await expect(state(owner)).toHaveText("Stopped");
  await expect(owner.getByRole("alert")).toContainText("The emergency stop is on");
  await expect(region(owner, "Outcome")).toContainText("Already sent by then");
  await demo.crm("POST", "/release");

  await openLive(owner, demo.page());
  await manager.getByRole("link", { name: "Lift the stop…" }).click();
  await manager.getByLabel("Reason").fill("Fixed");
  await manager.getByRole("button", { name: "Lift the stop" }).click();
  await expect(owner.getByRole("alert")).toHaveCount(0);
  expect((await demo.plan(plan)).stop_reason).toBe("emergency_stop");
  expect(await demo.operations()).not.toContain("send_email");
});

test("an admin stops one agent and lifts its stop", async ({ demo, browse }) => {
  const { agent } = await demo.asAgent<{ agent: string }>("POST", "/plans", renewal());
  const page = await browse("admin");
  await page.goto(demo.page());
  const entry = page.locator(`#agent-${agent}`);
  await entry.getByRole("link", { name: "Stop this agent…" }).click();
  await page.getByLabel("Reason").fill("Its token leaked");
  await page.getByRole("button", { name: "Stop now" }).click();
  await expect(entry).toContainText("Stopped by");
  await expect(demo.propose(renewal({ discount: 5 }))).rejects.toThrow(/emergency_stop/);

  await entry.getByRole("link", { name: "Lift its stop…" }).click();
  await page.getByLabel("Reason").fill("The token was replaced");
  await page.getByRole("button", { name: "Lift the stop" }).click();
  await expect(entry).toContainText("Active");
  expect((await demo.propose(renewal({ discount: 5 }))).state).toBe("awaiting_approval");
});
