import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { approveButton, fillRejection, state } from "../support/console.js";
import type { Demo } from "../support/demo.js";
import { BUYER, email, leak, renewal, renewalFromNote, task } from "../support/proposals.js";
import { expect, PHONE, test } from "../support/test.js";

/** Takes the four browsers through every kind of page, and calls `check` on each. */
async function tour(
  demo: Demo,
  [owner, manager, admin, stranger]: [Page, Page, Page, Page],
  check: (page: Page) => Promise<void>,
) {
  const visit = async (page: Page, url: string) => {
    await page.goto(url);
    await check(page);
  };
  const stale = await demo.propose(renewal());
  const long = "x".repeat(200);
  const first = await demo.propose({
    purpose: long,
    steps: [email({ subject: long, to: [`${"y".repeat(60)}@other.example`] })],
  });
  const revision = await demo.propose({
    purpose: long,
    steps: [email({ subject: long })],
    revises: first.id,
  });
  await owner.goto(stale.review_url);
  await demo.crm("PATCH", "/records/renewal", { amount: 1 });
  await approveButton(owner).click();
  await expect(state(owner)).toHaveText("Stopped");
  await check(owner);

  const tasks = [1, 2, 3, 4].map((n) => task(`task-${n}`, `${long.slice(n)}`));
  await visit(owner, (await demo.propose({ purpose: "Follow up", steps: tasks })).review_url);
  for (const path of ["", "/history"]) await visit(owner, demo.page(path));
  for (const query of ["", "?outcome=blocked&agent=pipeline-agent"])
    await visit(manager, demo.page(`/disclosures${query}`));

  const { review_url: review } = await demo.propose(renewalFromNote);
  const forbidden = await demo.propose(leak("We know."));
  for (const { review_url } of [first, revision, forbidden]) await visit(owner, review_url);
  for (const view of ["?view=list", "/edit", "/drop/update", "?step=note"]) await visit(owner, review + view);
  await fillRejection(owner, "No");
  await check(owner);
  await visit(owner, `${review}/reveal`);
  await owner.getByLabel("Reason").fill("To check");
  await owner.getByRole("button", { name: "Reveal" }).click();
  await expect(owner).toHaveTitle(/^Revealed/);
  await check(owner);

  await visit(owner, demo.page("/findings"));
  await owner.getByRole("link", { name: /has enrolled nobody/ }).click();
  await expect(owner).toHaveTitle(/has enrolled nobody/);
  await check(owner);
  await owner.getByRole("link", { name: "Suggest a rule" }).click();
  await owner.getByLabel("Why").fill(long);
  await check(owner);
  await owner.getByRole("button", { name: "Suggest it" }).click();
  await expect(state(owner)).toHaveText("Not in force");
  await visit(admin, owner.url());

  const forms = ["policy", "template?system=crm&template=renewal_offer", "grant?agent=pipeline-agent"];
  for (const path of ["", "/rules", "/password", "/sign-ins", ...forms.map((form) => `/admin/${form}`)])
    await visit(admin, demo.page(path));
  await admin.getByRole("button", { name: "Save…" }).click();
  await expect(admin.getByRole("button", { name: "Confirm" })).toBeVisible();
  await check(admin);
  await visit(admin, demo.page("/admin/invite"));
  await admin.getByLabel("Email").fill("new@acme.example");
  await admin.getByRole("button", { name: "Invite" }).click();
  const link = await admin.getByLabel("Link").innerText();
  await check(admin);
  await visit(stranger, link);

  for (const path of ["", "/plans", "/receipts", "/plans/missing", "/stop"])
    await visit(manager, demo.page(path));
  await manager.getByLabel("Reason").fill("A drill");
  await manager.getByRole("button", { name: "Stop now" }).click();
  await expect(manager.getByRole("alert")).toBeVisible();
  await visit(manager, demo.page("/directory"));
  await visit(stranger, `${demo.info.url}/sign-in`);

  const { email: address, password } = demo.info.people.compliance;
  await stranger.getByLabel("Email").fill(address);
  await stranger.getByLabel("Password").fill(password);
  await stranger.getByRole("button", { name: "Sign in" }).click();
  await expect(stranger).toHaveTitle(/^Receipts/);
  const record = `/plans/${stale.id}/audit`;
  for (const path of ["?target=sandbox-crm&by_step=true", "/receipts/1", "/proof", record, "/personal-data"])
    await visit(stranger, demo.page(path));
  await stranger.getByLabel("Email address").fill(BUYER);
  await stranger.getByRole("button", { name: "Find" }).click();
  await expect(stranger.getByRole("heading", { level: 1 })).toHaveText(BUYER);
  await check(stranger);
}

test("every page passes axe, in light and in dark", async ({ demo, browse, expectedErrors }) => {
  test.slow();
  expectedErrors.push(/404/);
  const options = { reducedMotion: "reduce" } as const;
  const pages = await Promise.all([
    browse("owner", options),
    browse("manager", options),
    browse("admin", options),
    browse(null, options),
  ]);
  await tour(demo, pages, async (page) => {
    await page.waitForLoadState();
    await expect(page.locator(".zoom[hidden]")).toHaveCount(0);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      const axe = new AxeBuilder({ page })
        .setLegacyMode()
        .options({ preload: false, resultTypes: ["violations"] });
      // Only colours differ in the dark, and an open dialog dims the page behind it on purpose.
      if (colorScheme === "dark") axe.withRules(["color-contrast", "link-in-text-block"]);
      if (await page.getByRole("dialog").isVisible()) axe.include(".dialog:popover-open");
      const { violations } = await axe.analyze();
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      expect.soft(found, `${page.url()} in ${colorScheme}`).toEqual([]);
    }
  });
});

test("no page is wider than a phone", async ({ demo, browse, expectedErrors }) => {
  test.slow();
  expectedErrors.push(/404/);
  const pages = await Promise.all([
    browse("owner", PHONE),
    browse("manager", PHONE),
    browse("admin", PHONE),
    browse(null, PHONE),
  ]);
  await tour(demo, pages, async (page) => {
    await page.waitForLoadState();
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    expect.soft(width, page.url()).toBe(PHONE.viewport.width);
    const tabs = page.getByRole("navigation", { name: "Main" }).getByRole("link");
    const tops = await tabs.evaluateAll((all) => all.map((tab) => tab.getBoundingClientRect().top));
    expect.soft(new Set(tops).size, `rows of tabs on ${page.url()}`).toBeLessThan(2);
  });
});
