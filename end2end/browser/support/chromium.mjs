// Plain JavaScript, because Node runs time-review.mjs without Playwright's compiler.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const found = process.env.CHROMIUM || onPath;
  if (!found) throw new Error("Chromium is not on the PATH. Install it, or set CHROMIUM to its executable.");
  return found;
}
