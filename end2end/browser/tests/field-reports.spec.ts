// Faults that people have reported in other approval tools.

import {
  approveButton,
  fillRejection,
  muteEvents,
  openLive,
  region,
  state,
  statusOf,
  step,
} from "../support/console.js";
import type { Plan } from "../support/demo.js";
import { BUYER, email, renewal, task } from "../support/proposals.js";
import { expect, PHONE, test } from "../support/test.js";

test("4: an approval in an old tab does not carry over to a revision", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/409/);
  const first = await demo.propose(renewal());
  const [old, live] = [await browse("owner"), await browse("owner")];
  await muteEvents(old);
  await old.goto(first.review_url);
  await openLive(live, first.review_url);
  const wider = renewal({ message: { to: [BUYER, "finance@northwind.example"] } });
  const second = await demo.propose({ ...wider, revises: first.id });

  await expect(state(live)).toHaveText("Replaced");
  await expect(approveButton(live)).toHaveCount(0);
  expect(await statusOf(old, () => approveButton(old).click())).toBe(409);
  await expect(old.getByRole("alert")).toContainText("replaced");
  await expect(region(old, "Outcome")).toContainText("finance@northwind.example");
  await old.getByRole("link", { name: "Open the new revision" }).click();
  await expect(step(old, "send")).toContainText("Changed");
  expect(await demo.plan(second)).toMatchObject({ state: "awaiting_approval", decisions: [] });
  expect(await demo.writes()).toEqual([]);
});

test("7: a plan that was approved and not done stays in the inbox until noted", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  await demo.crm("POST", "/faults", { operation: "update_opportunity", fault: "unavailable", times: 100 });
  const page = await browse("owner");
  await page.goto(plan.review_url);
  await approveButton(page).click();
  await page.getByRole("link", { name: /^Inbox/ }).click();

  const row = region(page, "Approved but not finished").locator(`#plan-${plan.id}`);
  await expect(row).toContainText("not done");
  await row.getByRole("link").click();
  await page.getByRole("button", { name: "Take note" }).click();
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await expect(region(page, "Recent plans").locator(`#plan-${plan.id}`)).toBeVisible();
  await expect(row).toHaveCount(0);
  expect(await demo.writes()).toEqual([]);
});

test("8: expiry is nobody's decision", async ({ demo, browse, expectedErrors }) => {
  expectedErrors.push(/409/);
  const page = await browse("owner");
  await muteEvents(page);
  await page.goto(demo.page());
  let plan!: Plan;
  // On a slow machine it may expire before its page is drawn.
  await expect(async () => {
    plan = await demo.propose({ ...renewal(), deadline: "4s" });
    await page.goto(plan.review_url);
    expect(await approveButton(page).count()).toBe(1);
  }).toPass();
  await expect.poll(async () => (await demo.plan(plan)).state).toBe("expired");

  expect(await statusOf(page, () => approveButton(page).click())).toBe(409);
  await expect(page.getByRole("alert")).toContainText("expired");
  await expect(state(page)).toHaveText("Expired");
  await expect(region(page, "Receipts")).toContainText(/expired/i);
  expect((await demo.plan(plan)).decisions).toEqual([]);
});

test("9: of two answers at once one wins, and the other tab says which", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/409/);
  const plan = await demo.propose(renewal());
  const [yes, no] = [await browse("owner"), await browse("owner")];
  for (const page of [yes, no]) {
    await muteEvents(page);
    await page.goto(plan.review_url);
  }
  const reject = await fillRejection(no, "Not this quarter");
  const statuses = await Promise.all([
    statusOf(yes, () => approveButton(yes).click()),
    statusOf(no, () => reject.click()),
  ]);
  expect(statuses.toSorted()).toEqual([303, 409]);
  const [loser, verb] = statuses[0] === 303 ? [no, "approved"] : [yes, "rejected"];
  await expect(loser.getByRole("alert")).toContainText(new RegExp(`came first: .* ${verb} this plan`));
  expect((await demo.plan(plan)).decisions).toHaveLength(1);
});

test("9: receipts have no gap and no repeat after the stream is cut", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/);
  const plan = await demo.propose({ purpose: "Write to the buyer", steps: [email()] });
  const [watcher, approver] = [await browse("owner"), await browse("owner")];
  await watcher.route("**/events?*", (route) => route.abort());
  await watcher.goto(plan.review_url);
  await expect(region(watcher, "Receipts")).toContainText("Reconnecting");
  await approver.goto(plan.review_url);
  await approveButton(approver).click();
  await watcher.unrouteAll();
  await expect(state(watcher)).toHaveText("Completed");

  const answer = await watcher.request.get(demo.api(`/receipts?plan=${plan.id}`));
  const numbers: number[] = (await answer.json()).items.map((receipt: { number: number }) => receipt.number);
  const expected = numbers.toSorted((a, b) => b - a).map((number) => `receipt-${number}`);
  const shown = () => watcher.locator("#receipt-list li").evaluateAll((rows) => rows.map((row) => row.id));
  expect(await shown()).toEqual(expected);
  await watcher.reload();
  expect(await shown()).toEqual(expected);
});

test("10: the owner's change is a new revision, and only that runs", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const first = await demo.propose(renewal({ discount: 15, message: { body: "We can offer 15% off." } }));
  const page = await browse("owner");
  await page.goto(first.review_url);
  const owner = await page.locator("#account .name").innerText();
  await page.getByRole("link", { name: "Edit…" }).click();
  const [discount, save] = [
    page.getByLabel("Discount", { exact: true }),
    page.getByRole("button", { name: /^Save/ }),
  ];
  await discount.fill("400");
  await page.getByLabel("Text").fill("Hello,\nwe can offer 10% off.");
  expect(await statusOf(page, () => save.click())).toBe(422);
  await expect(discount).toHaveAttribute("aria-invalid", "true");
  await discount.fill("10");
  await save.click();

  await expect(region(page, "What changed")).toContainText(`Revision 2, by ${owner}`);
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");
  expect(await demo.writes()).toMatchObject([
    { input: { discount_percent: 10 } },
    { input: { body: "Hello,\nwe can offer 10% off." } },
  ]);
  const second = await demo.plan({ id: (await demo.plan(first)).superseded_by });
  expect(second.steps.find(({ id }) => id === "update")?.edited).toEqual({ discount_percent: 10 });
});

test("11: dropping a step says what goes with it, and strands nothing", async ({ demo, browse }) => {
  const unrelated = { id: "stage", call: "crm.update_opportunity", input: { id: "renewal", stage: "won" } };
  const steps = [task("task", "Call the buyer"), email({ task_id: { $from: "task/id" } }), unrelated];
  const page = await browse("owner");
  await page.goto((await demo.propose({ purpose: "Follow up", steps })).review_url);
  await page.locator("#effect-task").getByRole("link", { name: "Drop this step…" }).click();
  await expect(region(page, "Goes with it")).toContainText("Email");
  await expect(region(page, "Stays in the plan")).toContainText("Stage");

  await page.getByRole("button", { name: "Drop the step" }).click();
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");
  await expect(page.locator("[data-status=pending]")).toHaveCount(0);
  expect(await demo.operations()).toEqual(["update_opportunity"]);
});

test("12: twenty reads, ten like tasks and one email are one short review, led by the email", async ({
  demo,
  browse,
}) => {
  const accounts = [
    "northwind",
    "harbor",
    "juniper",
    "quarry",
    "lumen",
    "tidewater",
    "orchard",
    "meridian",
    "alder",
    "summit",
  ];
  const reads = accounts
    .flatMap((account) => ["buyer", "finance"].map((who) => `${account}-${who}`))
    .map((id) => ({ id, call: "crm.get_contact", input: { id } }));
  const tasks = Array.from({ length: 10 }, (_, n) => task(`task-${n}`, `Call site ${n}`));
  const page = await browse("owner");
  await page.goto(demo.page());
  const waiting = region(page, "Waiting for you").getByRole("listitem");
  const before = await waiting.count();
  const plan = await demo.propose({ purpose: "Follow up", steps: [...reads, ...tasks, email()] });
  await expect(waiting).toHaveCount(before + 1);

  await page.goto(plan.review_url);
  await expect(region(page, "What it does").getByRole("heading")).toHaveText([/Email/, "Create 10 tasks"]);
  await expect(page.locator("[data-step]")).toHaveCount(5);
  const table = page.getByRole("group", { name: "Create 10 tasks" });
  await expect(table.getByRole("columnheader")).toHaveText(["Drop", "Title"]);
  await expect(table.getByRole("cell")).toHaveText(tasks.map(({ input }) => input.title));
  await page.locator("[data-step]", { hasText: "Read a contact, 20 times" }).click();
  await region(page, "Selected step").getByRole("link", { name: "Imani Reyes" }).click();
  await expect(region(page, "Selected step")).toContainText("Operations Director");
});

test("13: a long email and all its recipients can be read on a phone, by keyboard", async ({
  demo,
  browse,
}) => {
  const to = Array.from({ length: 29 }, (_, n) => `person-${n}@northwind.example`);
  const promise = "We will also refund last year.";
  const body = `${"Thank you for your custom. ".repeat(170)}${"x".repeat(400)}\n${promise}`;
  const plan = await demo.propose({
    purpose: "Write",
    steps: [email({ to, bcc: ["hidden@other.example"], body })],
  });
  const page = await browse("owner", PHONE);
  await page.goto(plan.review_url);
  for (const address of [...to, "hidden@other.example"])
    await expect(page.getByText(address, { exact: true })).toBeVisible();
  const text = page.locator("#effect-send .prose");
  await expect(text).toHaveText(body);
  expect(
    await text.evaluate((box) => [box.scrollHeight - box.clientHeight, box.scrollWidth - box.clientWidth]),
  ).toEqual([0, 0]);

  const inOrder = [region(page, "Consequences"), text, approveButton(page), region(page, "Steps")];
  const tops = await Promise.all(inOrder.map(async (part) => Number((await part.boundingBox())?.y)));
  expect(tops).toEqual(tops.toSorted((a, b) => a - b));
  for (let presses = 0; presses < 30; presses++) {
    if (await approveButton(page).evaluate((button) => button === document.activeElement)) break;
    await page.keyboard.press("Tab");
  }
  await expect(approveButton(page)).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(region(page, "Decision")).toContainText("✓ Approved");
});

test("an edit that comes too late gives back what was changed, and no more", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/409/);
  const plan = await demo.propose(renewal());
  const page = await browse("owner");
  await page.goto(`${plan.review_url}/edit`);
  await page.getByLabel("Subject", { exact: true }).fill("A better subject");
  await demo.propose({ ...renewal({ discount: 9 }), revises: plan.id });
  await page.getByRole("button", { name: "Save as a new revision" }).click();
  await expect(page.getByRole("alert").locator("q")).toHaveText(
    "Email to Northwind · Subject: A better subject",
  );
});
