import { region, state } from "../support/console.js";
import { renewal } from "../support/proposals.js";
import { expect, NO_SCRIPT, test } from "../support/test.js";

test("an admin brings in a person and an agent, and tightens the rules", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const admin = await browse("admin", NO_SCRIPT);
  const press = (name: string) => admin.getByRole("button", { name, exact: true }).click();
  await admin.goto(demo.page());
  await admin.getByRole("link", { name: "Invite a person" }).click();
  await admin.getByLabel("Email").fill("new@acme.example");
  await admin.getByLabel("Role").selectOption("manager");
  await press("Invite");
  const newcomer = await browse(null);
  await newcomer.goto(await admin.getByLabel("Link").innerText());
  for (const label of ["New password", "Type it again"])
    await newcomer.getByLabel(label).fill("a long enough password");
  await newcomer.getByRole("button", { name: "Save and sign in" }).click();
  await expect(newcomer.getByRole("link", { name: "Emergency stop" })).toBeVisible();

  await admin.getByRole("link", { name: "Done" }).click();
  await admin.getByRole("link", { name: "Add an agent" }).click();
  await admin.getByLabel("Name", { exact: true }).fill("helper");
  await admin.getByLabel("Acts for").selectOption(demo.info.people.owner.email);
  await admin.getByLabel("All, also those added later").check();
  await admin.getByLabel("Expires").fill("01/02/2030");
  await press("Add the agent");
  await expect(admin.getByRole("alert")).toContainText("year, month and day");
  await expect(admin.getByLabel("All, also those added later")).toBeChecked();
  await admin.getByLabel("Expires").fill("");
  await press("Add the agent");
  demo.info.agent_token = await admin.getByLabel("Token").innerText();
  const waiting = await demo.propose(renewal());

  await admin.getByRole("link", { name: "Done" }).click();
  await admin.locator("#agent-helper").getByRole("link", { name: "What it may do" }).click();
  await admin.getByLabel("Messages per day").fill("5");
  await press("Save…");
  await expect(admin.getByRole("status")).toContainText("1 waiting plan will no longer be able to run.");
  await expect(admin.getByRole("main")).toContainText(waiting.id);
  await press("Go back");
  await expect(admin.getByLabel("Messages per day")).toHaveValue("5");
  await press("Save…");
  await press("Confirm");
  await expect(admin.locator("#agent-helper")).toContainText("5 messages");
  const owner = await browse("owner");
  await owner.goto(waiting.review_url);

  await expect(state(owner)).toHaveText("Stopped");

  await press("Check now");
  await expect(region(admin, "Systems")).toContainText("Working");
  await admin.getByRole("link", { name: "Rules", exact: true }).click();
  await admin.getByRole("link", { name: "Edit the rules" }).click();
  const rules = admin.getByLabel("Rules", { exact: true });
  const withRule = async (condition: string) =>
    rules.fill(`${(await rules.inputValue()).split('\n@id("no-mail")')[0]}
@id("no-mail") @why("No email this week.")
forbid (principal, action == Action::"run", resource) when { ${condition} };`);
  await withRule("context.leavs");
  await press("Check and save…");
  await expect(admin.getByRole("alert")).toContainText(/Line \d+.*leaves/);
  await withRule("context.leaves");
  await press("Check and save…");
  await press("Confirm");
  await expect(region(admin, "Rules")).toContainText("No email this week.");
  expect((await demo.propose(renewal())).state).toBe("forbidden");

  await admin.getByRole("link", { name: "Edit Check-in" }).click();
  await admin.getByLabel("Subject").fill("Shall we talk?");
  await press("Save");
  await expect(region(admin, "Templates in CRM")).toContainText("Shall we talk?");
  await admin.getByRole("link", { name: "Receipts" }).click();
  for (const sentence of ["Admin published the rules", "Admin changed the template crm.check_in"])
    await expect(admin.getByRole("main")).toContainText(sentence);
});

test("a person changes their own password, which signs them out elsewhere", async ({ demo, browse }) => {
  const [here, elsewhere] = await Promise.all([browse("owner"), browse("owner", NO_SCRIPT)]);
  await here.goto(demo.page("/password"));
  await here.getByLabel("Present password").fill(demo.info.people.owner.password);
  for (const label of ["New password", "Type it again"])
    await here.getByLabel(label).fill("my own long password");
  await here.getByRole("button", { name: "Change password" }).click();
  await expect(here).toHaveTitle(/Inbox/);
  await elsewhere.goto(demo.page());
  await expect(elsewhere).toHaveTitle(/^Sign in/);
});
