import { defineConfig } from "@playwright/test";
import { findChromium } from "./support/chromium.mjs";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-GB",
    timezoneId: "Asia/Tokyo",
    actionTimeout: 15_000,
    launchOptions: { executablePath: findChromium() },
  },
});
