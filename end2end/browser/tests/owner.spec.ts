// An account owner's job: getting through the inbox, and a large plan.

import { approveButton, openLive, region, state } from "../support/console.js";
import { email, task } from "../support/proposals.js";
import { expect, PHONE, test } from "../support/test.js";

test("an owner works through the inbox by keyboard, and finds it all in their history", async ({
  demo,
  browse,
}) => {
  const propose = (step: object, deadline: string) =>
    demo.propose({ purpose: "Follow up", steps: [step], deadline });
  const last = await propose(email(), "3h");
  const first = await propose(task("task", "Call the buyer"), "1h");
  const second = await propose(email({ to: ["finance@northwind.example"] }), "2h");
  const page = await browse("owner");
  await openLive(page, demo.page());
  await page.keyboard.press("/");
  await page.keyboard.type("northwind\n");
  const rows = region(page, "Waiting for you").getByRole("listitem");
  await expect(rows).toHaveText([
    /1 record changes.*Expires in 59 minutes/,
    /cannot be recalled/,
    /cannot be recalled/,
  ]);

  const press = async (...keys: string[]) => {
    await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Live");
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("j", "j", "k", "Enter");
  await expect(page).toHaveURL(new RegExp(first.id));
  // None of these approves.
  await press("Control+Enter", "a", "Enter", "a", "Space", "a", "x", "Control+Enter");
  await press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
  await press("a", "Control+Enter", "Escape");
  expect((await demo.plan(first)).decisions).toEqual([]);
  await press("a", "Control+Enter");

  await expect(page).toHaveURL(new RegExp(`${second.id}.search=northwind`));
  await expect(region(page, "The plan before")).toContainText("You approved Create a task");
  await press("n");
  await expect(page).toHaveURL(new RegExp(last.id));
  await page.getByRole("button", { name: "Approve and next" }).click();
  await expect(page).toHaveURL(new RegExp(`plans/${second.id}`));
  await expect(page.getByRole("button", { name: "Approve and next" })).toHaveCount(0);
  await press("r");
  await page.keyboard.type("Leave finance out of it");
  await page.getByRole("button", { name: "Reject the plan" }).click();
  await expect(state(page)).toHaveText("Rejected");

  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("searchbox").fill("northwind");
  await page.getByRole("button", { name: "Search" }).click();
  await expect(page.locator(".plans > li")).toHaveText([
    /You rejected.*Rejected/,
    /You approved.*Completed/,
    /You approved.*Completed/,
  ]);
  expect(await demo.operations()).toEqual(["create_task", "send_email"]);
});

test("a clean-up of 200 contacts is one node and one table, from which rows are dropped on a phone", async ({
  demo,
  browse,
}) => {
  test.slow();
  const ids = Array.from({ length: 200 }, (_, n) => `former-${n}`);
  for (const id of ids) {
    const contact = {
      kind: "contact",
      account_id: "northwind",
      name: `Contact ${id}`,
      email: `${id}@northwind.example`,
    };
    await demo.crm("PUT", `/records/${id}`, contact);
  }
  const steps = ids.map((id) => ({ id, call: "crm.delete_contact", input: { id } }));
  const plan = await demo.propose({ purpose: "Remove those who left", steps });
  const page = await browse("owner", PHONE);
  await page.goto(plan.review_url);
  await expect(page.locator("[data-step]")).toHaveCount(3);
  await expect(page.getByRole("group", { name: "Delete 200 contacts" }).getByRole("checkbox")).toHaveCount(
    200,
  );

  const spared = ["former-7", "former-199"];
  for (const id of spared) await page.locator(`#effect-${id}`).getByRole("checkbox").check();
  await expect(approveButton(page)).toBeHidden();
  await page.getByRole("button", { name: "Drop the ticked rows…" }).click();
  await expect(region(page, "Dropped").getByRole("listitem")).toHaveText(
    spared.map((id) => `Delete a contact: Contact ${id} (${id}@northwind.example)`),
  );
  await page.getByRole("button", { name: "Drop the steps" }).click();
  await expect(region(page, "What changed")).toContainText("Contact former-199");
  await expect(approveButton(page)).toHaveText("Approve 198 deletions");
  const revision = await demo.plan({ id: (await demo.plan(plan)).superseded_by });
  const left = revision.steps.map(({ id }) => id).filter((id) => !id.startsWith("_"));
  expect(left).toEqual(ids.filter((id) => !spared.includes(id)));
});
