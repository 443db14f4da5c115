import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import type { Locator, Page } from "@playwright/test";
import { approveButton, connection, openLive, region, state } from "../support/console.js";
import { BUYER, renewal } from "../support/proposals.js";
import { expect, NO_SCRIPT, test } from "../support/test.js";

const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function download(control: Locator): Promise<string> {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return file.path();
}

async function verify(...options: string[]): Promise<string> {
  return (await promisify(execFile)(process.env.COUNTERSIGN_BIN ?? "", ["verify", ...options])).stdout;
}

async function giveReason(page: Page, opener: string, submit: string): Promise<Locator> {
  await button(page, opener).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("Request 17");
  return button(page, submit);
}

test("compliance traces an email to its approver, erases its recipient, and proves the log whole", async ({
  demo,
  browse,
}) => {
  const [page, owner] = await Promise.all([browse("compliance"), browse("owner")]);
  await page.goto(demo.page("/proof"));
  const key = await download(link(page, "Download the key"));
  const kept = await download(link(page, "Download a checkpoint"));

  const plan = await demo.propose(renewal());
  await owner.goto(plan.review_url);
  const approver = await owner.locator("#account .name").innerText();
  await openLive(page, demo.page());
  await page.getByText("Filters", { exact: true }).click();
  await page.getByLabel("From").fill("2020-01-01T09:00");
  await page.getByLabel("Approver").selectOption({ label: approver });
  await page.getByLabel("Operation").selectOption("crm.send_email");
  await page.getByLabel("Plan id").fill(plan.id);
  await button(page, "Apply").click();
  // The browser is in Tokyo.
  await expect(page).toHaveURL(/from=2020-01-01T00%3A00/);
  await expect(page.getByLabel("From")).toHaveValue("2020-01-01T09:00");
  await expect(page.getByText("No receipt matches")).toBeVisible();
  await expect(connection(page)).toHaveText("Live");

  await approveButton(owner).click();
  await expect(state(owner)).toHaveText("Completed");
  await expect(page.locator("#list h2")).toHaveText(["Step “send”"]);
  await expect(page.locator(".ledger .sentence")).toHaveText([/as approved/, /accepted/, /sending/]);
  expect((await readFile(await download(link(page, "CSV")), "utf8")).trim().split("\n")).toHaveLength(4);
  await page.getByRole("link", { name: /sending/ }).click();
  await expect(page.locator(".facts")).toContainText(`Approved by${approver}`);

  await link(page, "Personal data").click();
  await page.getByLabel("Email address").fill(BUYER);
  await button(page, "Find").click();
  await expect(region(page, "Plans")).toContainText("Email to Northwind");
  const theirs = await download(await giveReason(page, "Export…", "Download"));
  expect(await readFile(theirs, "utf8")).toContain("We can offer 8% off.");
  await button(page, "Cancel").click();
  await (await giveReason(page, "Place a hold…", "Place the hold")).click();
  await expect(page.getByText("On hold: nothing")).toBeVisible();
  await expect(button(page, "Erase…")).toHaveCount(0);
  await (await giveReason(page, "Release the hold…", "Release")).click();
  await (await giveReason(page, "Erase…", "Erase for good")).click();
  await expect(page.getByRole("status")).toContainText("from 1 plan");
  await owner.reload();
  await expect(owner.locator("main")).toContainText("have been erased");
  expect(await owner.content()).not.toContain(BUYER);

  await page.goto(plan.review_url);
  await link(page, "Audit record").click();
  await expect(region(page, "Decisions")).toContainText(approver);
  expect(await verify(await download(link(page, "Download the bundle")), "--key", key)).toContain(plan.id);
  await link(page, "Proof").click();
  const all = await download(link(page, "Export all receipts"));
  expect(await verify(all, "--key", key, "--checkpoint", kept)).toContain("match the kept checkpoint");
});

test("filters and the retention period work without JavaScript, and a slip loses nothing", async ({
  demo,
  browse,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const page = await browse("compliance", NO_SCRIPT);
  await page.goto(demo.page("/receipts?event=stopped"));
  await page.getByLabel("From").fill("2020-01-01T09:00");
  await page.getByLabel("Trace id").fill("abc");
  await button(page, "Apply").click();
  await expect(page.getByRole("alert")).toContainText("32 hex digits");
  await expect(page.getByLabel("Trace id")).toHaveValue("abc");
  await page.getByLabel("Trace id").clear();
  await button(page, "Apply").click();
  await expect(page.getByLabel("From")).toHaveValue("2020-01-01T09:00");
  await expect(page.locator(".ledger .sentence").first()).toContainText("Stopped");

  await page.goto(demo.page("/personal-data"));
  const save = await giveReason(page, "Change the period…", "Save");
  await page.getByLabel("Days to keep").fill("730");
  await save.click();
  await expect(region(page, "Retention")).toContainText("730 days");
});
