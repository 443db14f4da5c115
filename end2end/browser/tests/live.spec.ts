import { approveButton, connection, openLive, region, state, step } from "../support/console.js";
import { email, renewal } from "../support/proposals.js";
import { expect, test } from "../support/test.js";

test("the inbox and its badge follow plans as they come and go", async ({ demo, browse }) => {
  const page = await browse("owner");
  await openLive(page, demo.page());
  const rows = region(page, "Waiting for you").getByRole("listitem");
  const before = await rows.count();

  const plan = await demo.propose(renewal());
  await expect(rows).toHaveCount(before + 1);
  await expect(page.getByRole("link", { name: /^Inbox/ })).toHaveText(`Inbox${before + 1}`);

  const other = await page.context().newPage();
  await other.goto(plan.review_url);
  await approveButton(other).click();
  await expect(region(page, "Recent plans").locator(`#plan-${plan.id}`)).toContainText("Completed");
  await expect(rows).toHaveCount(before);
  await expect(page).toHaveTitle(`(${before}) Inbox · Countersign`);
});

test("a page recovers when the server restarts, and says when its session ends", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/, /401/);
  const page = await browse("owner");
  await openLive(page, demo.page());
  await demo.kill();
  await expect(connection(page)).toHaveText("Reconnecting");
  await demo.startAgain();
  const plan = await demo.propose(renewal());
  await expect(page.locator(`#plan-${plan.id}`)).toBeVisible();
  await expect(connection(page)).toHaveText("Live");

  await page.request.post(`${demo.info.url}/sign-out`, { headers: { origin: demo.info.url } });
  await demo.propose(renewal({ discount: 9 }));
  await connection(page).getByRole("link", { name: "Sign in again" }).click();
  await expect(page.getByLabel("Password")).toBeVisible();
});

test("hidden tabs give up their connections, and catch up when they are shown", async ({ demo, browse }) => {
  const first = await browse("owner");
  const setHidden = (hidden: boolean) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  // A seventh stream would wait for one of the first six to close.
  for (let tab = 0; tab < 7; tab++) {
    const page = tab === 0 ? first : await first.context().newPage();
    await openLive(page, demo.page());
    await page.evaluate(setHidden, true);
  }
  const plan = await demo.propose(renewal());
  await first.evaluate(setHidden, false);
  await expect(first.locator(`#plan-${plan.id}`)).toBeVisible();
});

test("a draft turns into its plan when the agent submits it", async ({ demo, browse }) => {
  const draft = await demo.propose({ purpose: "Write to the buyer", draft: true, steps: [] });
  await demo.asAgent("POST", `/plans/${draft.id}/steps`, renewal().steps[0]);
  const page = await browse("manager");
  await openLive(page, draft.review_url);
  await expect(state(page)).toHaveText("Draft");
  await expect(approveButton(page)).toHaveCount(0);

  await demo.asAgent("POST", `/plans/${draft.id}/steps`, email());
  await demo.asAgent("POST", `/plans/${draft.id}/submit`, {});
  await expect(step(page, "send")).toBeVisible();
  await expect(state(page)).toHaveText("Awaiting approval");
  await step(page, "deal").click();
  await expect(region(page, "Selected step")).toContainText("Renewal opportunity");
});

test("an update that names another digest is never merged in", async ({ demo, browse }) => {
  const [plan, other] = [await demo.propose(renewal()), await demo.propose(renewal({ discount: 30 }))];
  const page = await browse("owner");
  await openLive(page, plan.review_url);
  await page.route(`${plan.review_url}?*`, async (route) =>
    route.fulfill({ response: await route.fetch({ url: other.review_url }) }),
  );
  await step(page, "send").click();
  await expect(connection(page)).toContainText("Out of date");
  await expect(page.locator("form", { has: approveButton(page) }).locator("[name=digest]")).toHaveValue(
    plan.digest,
  );
  await expect(region(page, "What it does")).not.toContainText("30%");
});
