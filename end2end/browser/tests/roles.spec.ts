import type { Page } from "@playwright/test";
import { approveButton, region, statusOf } from "../support/console.js";
import { renewal } from "../support/proposals.js";
import { expect, test } from "../support/test.js";

const tabs = (page: Page) => page.getByRole("navigation", { name: "Main" }).getByRole("link");

test("each role has its own start page, and sees of a plan only what it may", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/40[34]/);
  const plan = await demo.propose(renewal());
  const roles = [
    { role: "owner", home: "Inbox", sections: [/Inbox/, "History", "Plans", "Findings", "Receipts"] },
    {
      role: "manager",
      home: "Inbox",
      sections: [/Inbox/, "Left the workspace", "History", "Plans", "Findings", "Receipts", "Directory"],
    },
    {
      role: "compliance",
      home: "Receipts",
      sections: ["Receipts", "Plans", "Findings", "Left the workspace", "Proof", "Personal data"],
    },
    {
      role: "admin",
      home: "People, agents and systems",
      sections: ["Directory", "Rules", "Candidate rules", "Receipts"],
    },
  ] as const;
  for (const { role, home, sections } of roles) {
    const page = await browse(role);
    await page.goto(demo.info.url);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(home);
    await expect(tabs(page)).toHaveText([...sections]);
    const mayStop = role === "manager" || role === "admin";
    await expect(page.getByRole("link", { name: "Emergency stop" })).toHaveCount(mayStop ? 1 : 0);

    const answer = await page.goto(plan.review_url);
    expect(answer?.ok(), role).toBe(role !== "admin");
    expect((await page.content()).includes("We can offer"), role).toBe(
      role === "owner" || role === "manager",
    );
    await expect(approveButton(page)).toHaveCount(role === "owner" ? 1 : 0);
  }
});

test("a manager's directory lists people one below another", async ({ demo, browse }) => {
  const page = await browse("manager");
  await page.goto(demo.page("/directory"));
  const rows = region(page, "People").getByRole("listitem");
  const [first, second] = [await rows.nth(0).boundingBox(), await rows.nth(1).boundingBox()];
  expect(second?.y).toBeCloseTo(Number(first?.y) + Number(first?.height), 0);
});

test("a manager hands a review to somebody else", async ({ demo, browse }) => {
  const plan = await demo.propose(renewal());
  const page = await browse("manager");
  await page.goto(plan.review_url);
  const name = await page.locator("#account .name").innerText();
  await page.getByRole("button", { name: "Reassign…" }).click();
  await page.getByLabel("Give it to").selectOption({ label: name });
  await page.getByRole("dialog").getByLabel("Reason").fill("The owner is away");
  await page.getByRole("button", { name: "Reassign the review" }).click();
  await expect(region(page, "Decision")).toContainText(name);
  await expect(approveButton(page)).toBeVisible();
});

test("a wrong password is explained, and signing out ends the session", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/401/);
  const { email, password } = demo.info.people.owner;
  const page = await browse(null);
  const signIn = page.getByRole("button", { name: "Sign in" });
  await page.goto(`${demo.info.url}/sign-in?next=/elsewhere`);
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill("not the password");
  expect(await statusOf(page, () => signIn.click())).toBe(401);
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(page.getByLabel("Email")).toHaveValue(email);

  await page.getByLabel("Password").fill(password);
  await signIn.click();
  await expect(page).toHaveURL(demo.page());
  await page.locator("#account summary").click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(signIn).toBeVisible();
  await page.goto(demo.page("/plans"));
  await expect(signIn).toBeVisible();
});

test("plans are filtered by state, and receipts are paged without a gap", async ({ demo, browse }) => {
  for (let discount = 1; discount <= 26; discount++) await demo.propose(renewal({ discount }));
  const page = await browse("compliance");
  await page.goto(demo.page("/plans"));
  await page.getByRole("link", { name: "Completed", exact: true }).click();
  await expect(page).toHaveURL(/state=completed/);
  await page.waitForLoadState();
  expect(new Set(await page.locator(".plans .pill").allInnerTexts())).toEqual(new Set(["Completed"]));

  await page.goto(demo.page("/receipts"));
  const numbers = page.locator(".ledger .number");
  const last = Number(await numbers.last().innerText());
  await page.getByRole("link", { name: "Older" }).click();
  await expect(numbers.first()).toHaveText(String(last - 1));
});
