import { approveButton, fillRejection, region, state } from "../support/console.js";
import { task } from "../support/proposals.js";
import { expect, NO_SCRIPT, test } from "../support/test.js";

test("a finding leads to an approved, verified fix, and to a published rule", async ({ demo, browse }) => {
  const owner = await browse("owner");
  await owner.goto(demo.page());
  await owner.getByRole("link", { name: "Findings" }).click();
  const unchecked = owner.getByRole("listitem").filter({ hasText: "Lost deals" });
  await expect(unchecked).toContainText("Hypothesis");
  await expect(unchecked).toContainText("Severity: medium if confirmed");
  await owner.getByRole("link", { name: /has enrolled nobody/ }).click();
  await expect(owner.locator("#label")).toHaveText("Verified");

  const claim = owner.locator("#claims article").first();
  const [could, did] = [claim.locator(".source-configuration"), claim.locator(".source-behaviour")];
  await expect(could).toContainText(/Enabled\s*Yes/);
  await expect(did).toContainText("No entries where operation is “enrol_contact”");
  await owner.waitForLoadState();
  expect((await could.boundingBox())?.y).toBe((await did.boundingBox())?.y);
  await expect(owner.locator(".earlier")).toContainText(/Refuted.*Sent back by critic-agent/);

  await region(owner, "Plans that cite it").getByRole("link").click();
  const cited = region(owner, "What this is meant to fix");
  await expect(cited).toContainText("Verified");
  await approveButton(owner).click();
  await expect(state(owner)).toHaveText("Completed");
  const fix = { id: "welcome", only_source: "web_form" };
  expect(await demo.writes()).toEqual([{ operation: "update_workflow", input: fix }]);
  const planId = owner.url().match(/pl_\w+/)?.[0];
  const status = await owner.request.get(demo.api(`/plans/${planId}`));
  expect((await status.json()).verification).toBe("passed");
  await cited.getByRole("link").click();
  await expect(owner.locator("#label")).toHaveText("Stale");
  await expect(owner.locator("#standing")).toContainText("A plan to fix this has finished.");

  const why = 'A workflow is changed only to fix a "verified" finding.';
  await owner.getByRole("link", { name: "Suggest a rule" }).click();
  await owner.getByLabel("This action").selectOption("crm.update_workflow");
  await owner.getByLabel("Should").selectOption("Be forbidden");
  await owner.getByLabel("When").selectOption("Unless it fixes a verified finding");
  await owner.getByLabel("Why").fill(why);
  await owner.getByRole("button", { name: "Suggest it" }).click();
  await expect(state(owner)).toHaveText("Not in force");
  await expect(owner.getByRole("button", { name: "Publish this rule" })).toHaveCount(0);
  const onAHunch = {
    purpose: "Try another source",
    steps: [{ id: "fix", call: "crm.update_workflow", input: { id: "win-back", only_source: "import" } }],
  };
  const before = await demo.propose(onAHunch);
  expect(before.state).toBe("awaiting_approval");

  const admin = await browse("admin");
  await admin.goto(demo.page());
  await admin.getByRole("link", { name: "Candidate rules" }).click();
  await admin.getByRole("link", { name: why }).click();
  await expect(region(admin, "Test cases").getByRole("row").last()).toContainText(
    /Fails Owner.*Passes Forbidden/,
  );
  await expect(region(admin, "Recent plans").locator("tbody tr")).toHaveText([new RegExp(before.id)]);
  await admin.getByRole("button", { name: "Publish this rule" }).click();
  await expect(state(admin)).toHaveText("Published");

  await owner.goto((await demo.propose(onAHunch)).review_url);
  await expect(region(owner, "Why this is forbidden")).toContainText(why);
  await admin.getByRole("button", { name: "Share with other workspaces" }).click();
  await expect(admin.getByRole("button", { name: "Stop sharing" })).toBeVisible();
  await admin.getByRole("button", { name: "Revert this rule" }).click();
  await expect(state(admin)).toHaveText("Reverted");
  expect((await demo.propose(onAHunch)).state).toBe("awaiting_approval");
});

test("a rule from a rejection is published only once its case earns it", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/400/);
  const [owner, admin] = await Promise.all([browse("owner", NO_SCRIPT), browse("admin", NO_SCRIPT)]);
  const plan = await demo.propose({ purpose: "Follow up", steps: [task("task", "Call them")] });
  await owner.goto(plan.review_url);
  await (await fillRejection(owner, "Not without a manager")).click();
  await owner.getByRole("link", { name: "Suggest a rule" }).click();
  // The default rules already ask for a manager here.
  await owner.getByLabel("This action").selectOption("crm.delete_contact");
  await owner.getByLabel("Why").fill("This needs a second look.");
  await owner.getByRole("button", { name: "Suggest it" }).click();
  await expect(state(owner)).toHaveText("Not in force");

  await admin.goto(owner.url());
  await expect(admin.getByText("It needs a test case that fails without the rule")).toBeVisible();
  await expect(admin.getByRole("button", { name: "Publish this rule" })).toHaveCount(0);
  await admin.getByText("Edit the rule and its test cases").click();
  const box = (name: string) => admin.getByRole("textbox", { name, exact: true });
  const [rule, cases] = [box("Rule"), box("Test cases")];
  const aboutTasks = async (field: typeof rule) =>
    (await field.inputValue()).replaceAll("delete_contact", "create_task");
  const corrected = await aboutTasks(cases);
  await rule.fill(await aboutTasks(rule));
  await cases.fill(corrected.slice(1));
  await admin.getByRole("button", { name: "Save" }).click();
  await expect(admin.getByRole("alert")).toContainText("This is not JSON");
  await expect(rule).toHaveValue(/create_task/);
  await cases.fill(corrected);
  await admin.getByRole("button", { name: "Save" }).click();
  await expect(region(admin, "Recent plans")).toContainText(plan.id);
  const form = { digest: await admin.locator("[name=digest]").inputValue() };
  const withoutAction = await admin.request.post(admin.url(), { form, headers: { origin: demo.info.url } });
  expect(withoutAction.status()).toBe(422);
  await admin.getByRole("button", { name: "Publish this rule" }).click();
  await expect(state(admin)).toHaveText("Published");
});
