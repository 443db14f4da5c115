// The console's controls, found as a person finds them.

import { expect, type Page } from "@playwright/test";

export const approveButton = (page: Page) => page.getByRole("button", { name: /^Approve (?!and next)/ });
export const connection = (page: Page) => page.getByRole("status", { name: "Connection" });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const state = (page: Page) => page.locator("#state");
export const step = (page: Page, id: string) => page.locator(`[data-step="${id}"]`);

/** Opens a page and waits until it follows its event stream. */
export async function openLive(page: Page, url: string) {
  await page.goto(url);
  await expect(connection(page)).toHaveText("Live");
}

export async function fillRejection(page: Page, reason: string) {
  await page.getByRole("button", { name: "Reject…" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill(reason);
  return page.getByRole("button", { name: "Reject the plan" });
}

/** Does something that posts a form, and gives the status of the answer. */
export async function statusOf(page: Page, action: () => Promise<unknown>): Promise<number> {
  const answer = page.waitForResponse((response) => response.request().method() === "POST");
  await action();
  return (await answer).status();
}

/** Makes the tab deaf to events, as one on a sleeping laptop is. */
export async function muteEvents(page: Page) {
  await page.route("**/events?*", () => {});
}
