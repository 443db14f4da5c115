// Gives each test its own demo, and browsers in which any console error or CSP violation fails the test.

import {
  type BrowserContext,
  type BrowserContextOptions,
  test as base,
  expect,
  type Page,
} from "@playwright/test";
import { Demo, type Role } from "./demo.js";

export { expect };

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true };
export const NO_SCRIPT = { javaScriptEnabled: false };

interface Fixtures {
  /** The demo's past weeks take some seconds to make in a debug build, so a test asks for them. */
  withHistory: boolean;
  demo: Demo;
  /** Console messages that the test brings about on purpose, such as Chromium's note on a 409. */
  expectedErrors: RegExp[];
  /** Opens a browser, signed in unless the role is null. */
  browse: (role: Role | null, options?: BrowserContextOptions) => Promise<Page>;
}

export const test = base.extend<Fixtures>({
  withHistory: [false, { option: true }],
  demo: async ({ withHistory }, use) => {
    const demo = await Demo.start(withHistory);
    await use(demo);
    await demo.remove();
  },

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  expectedErrors: async ({}, use) => use([]),

  browse: async ({ browser, demo, expectedErrors }, use) => {
    const contexts: BrowserContext[] = [];
    const errors: string[] = [];
    await use(async (role, options) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      context.on("weberror", (error) => errors.push(String(error.error())));
      context.on("console", (message) => {
        if (["error", "warning"].includes(message.type())) errors.push(message.text());
      });
      if (role) {
        const { url, people } = demo.info;
        const { email, password } = people[role];
        const request = { data: { email, password }, headers: { origin: url } };
        await expect(await context.request.post(`${url}/api/v1/session`, request)).toBeOK();
      }
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors.filter((error) => !expectedErrors.some((pattern) => pattern.test(error)))).toEqual([]);
  },
});
