// A manager's job: clearing what needs them, and seeing what left the workspace.

import { readFile } from "node:fs/promises";
import { approveButton, openLive, region, state } from "../support/console.js";
import { expect, NO_SCRIPT, test } from "../support/test.js";

test.use({ withHistory: true });

test("a manager clears their list, and follows an export to a first-time recipient", async ({
  demo,
  browse,
}) => {
  test.slow();
  const page = await browse("manager");
  await openLive(page, demo.page());
  const [needs, badge] = [region(page, "Needs you").getByRole("listitem"), page.locator("#waiting-count")];
  const count = await needs.count();
  await expect(badge).toHaveText(String(count));
  const open = (text: string) => needs.filter({ hasText: text }).getByRole("link").click();
  const back = () => page.getByRole("link", { name: /^Inbox/ }).click();

  await expect(needs.first()).toContainText("Unconfirmed");
  await open("say whether it happened");
  await page.getByRole("button", { name: "Settle…" }).click();
  await page.getByLabel("It happened").check();
  await page.getByRole("dialog").getByLabel("Reason").fill("The share is in the CRM");
  await page.getByRole("button", { name: "Record what I found" }).click();
  await back();
  await open("Did not finish");
  await page.getByRole("button", { name: "Take note" }).click();
  await back();
  await open("Only your approval is missing");
  await approveButton(page).click();
  await expect(state(page)).toHaveText("Completed");
  await back();
  await expect(needs).toHaveCount(count - 3);
  await expect(badge).toHaveText(String(count - 3));

  await page.getByRole("link", { name: "Left the workspace" }).click();
  await expect(page.getByText("only what passed through Countersign")).toBeVisible();
  await expect(region(page, "Over time")).toContainText("UTC+09:00");
  await page.waitForLoadState();
  const rows = region(page, "What left").locator("tbody tr");
  await expect(region(page, "Over time").getByRole("img")).toHaveAccessibleName(
    new RegExp(`: ${await rows.count()} in all`),
  );
  await expect(rows.filter({ hasText: "Confirmed by a manager" })).toContainText("Share the account Summit");

  await page.getByText("Filters", { exact: true }).click();
  await page.getByLabel("Kind").selectOption("Export");
  await page.getByLabel("Account", { exact: true }).selectOption("Lumen Fieldworks");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(rows).toHaveText([
    /audit@ledgerly.example.*First time.*pipeline-agent.*Olive Brandt.*Mara Lindqvist.*Verified/,
  ]);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download as CSV" }).click(),
  ]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\r\n");
  expect(lines).toEqual([
    expect.stringContaining("recipients"),
    expect.stringContaining("audit@ledgerly.example"),
  ]);

  const colleague = await browse("compliance", NO_SCRIPT);
  await colleague.goto(page.url());
  await expect(region(colleague, "What left").locator("tbody tr")).toHaveCount(1);
  await colleague.getByRole("link", { name: "Clear", exact: true }).click();
  await colleague.getByRole("link", { name: /^Blocked/ }).click();
  await expect(region(colleague, "By reason")).toContainText("after reading private evidence");
  await expect(
    region(colleague, "Blocked, and why").locator("tr", { hasText: "postbox.example" }),
  ).toContainText("Rejected by Mara Lindqvist");
});
