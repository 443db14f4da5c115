import { approveButton, openLive, region, state, step } from "../support/console.js";
import { email, leak, renewalFromNote } from "../support/proposals.js";
import { expect, test } from "../support/test.js";

const MARKER = "zebra-marker-7431";

test("a private note is in no page, prop or event until it is revealed", async ({ demo, browse }) => {
  await demo.crm("PATCH", "/records/confidence", { body: `Told in confidence: ${MARKER}.` });
  const plan = await demo.propose(renewalFromNote);
  const forbidden = await demo.propose(leak(`We hear that ${MARKER}.`));
  expect(forbidden.state).toBe("forbidden");
  const [owner, manager] = [await browse("owner"), await browse("manager")];

  const expectNoMarker = async (urls: string[]) => {
    for (const page of [owner, manager]) {
      for (const url of urls) {
        const answer = await page.request.get(url);
        expect(await answer.text(), url).not.toContain(MARKER);
        expect(answer.status(), url).toBeLessThan(500);
      }
    }
  };
  const views = ["", "?step=note", "?step=send", "?view=list", "/edit", "/drop/send", "/reveal"];
  const pages = [plan, forbidden].flatMap(({ review_url }) => views.map((view) => review_url + view));
  await expectNoMarker([...pages, demo.page(), demo.page("/plans")]);

  await openLive(owner, plan.review_url);
  await step(owner, "note").click();
  await expect(region(owner, "Selected step")).toContainText("Withheld");
  await region(owner, "Selected step").getByRole("link", { name: "Reveal…" }).click();
  await owner.getByLabel("Reason").fill("To judge the discount");
  await owner.getByRole("button", { name: "Reveal" }).click();
  await expect(owner.getByRole("main")).toContainText(MARKER);
  await owner.getByRole("link", { name: "Back to the plan" }).click();
  await expect(region(owner, "Receipts")).toContainText(/revealed/i);

  await approveButton(owner).click();
  await manager.goto(plan.review_url);
  await approveButton(manager).click();
  await expect(state(manager)).toHaveText("Completed");
  const events = demo.api(`/plans/${plan.id}/events?after=0`);
  expect(await (await owner.request.get(events)).text()).toContain('"completed"');
  await expectNoMarker([...pages, events, demo.page("/receipts")]);
});

test("a forbidden plan names its rule, lights its path, and can be rewritten by its owner", async ({
  demo,
  browse,
}) => {
  const page = await browse("owner");
  await page.goto((await demo.propose(leak("We know that times are hard."))).review_url);
  await expect(state(page)).toHaveText("Forbidden");
  await expect(approveButton(page)).toHaveCount(0);
  await expect(region(page, "Why this is forbidden")).toContainText("Way forward");
  await expect(page.locator("#trail path")).not.toHaveCount(0);

  await page.getByRole("link", { name: "Rewrite…" }).click();
  await page.getByLabel("Subject").fill("Checking in");
  await page.getByLabel("Text").fill("Shall we talk next week?");
  await page.getByRole("button", { name: "Save as a new revision" }).click();
  await expect(state(page)).toHaveText("Needs your approval");
  await expect(region(page, "Decision")).toContainText("Any manager");
});

test("what an agent writes stays text, and hidden characters are spelt out", async ({ demo, browse }) => {
  const body = '</textarea><img src="x"><b>bold</b> &amp; pay \u202e0001$';
  const plan = await demo.propose({ purpose: "<i>Write</i>", steps: [email({ body })] });
  const spelt = body.replace("\u202e", "⟨U+202E⟩");
  const page = await browse("owner");
  await page.goto(plan.review_url);
  await expect(region(page, "What it does")).toContainText(spelt);
  await expect(page.locator("main").locator("img, b, i")).toHaveCount(0);

  await page.getByRole("link", { name: "Edit…" }).click();
  await expect(page.getByLabel("Text")).toHaveValue(spelt);
  await expect(page.locator("main").locator("img, b, i")).toHaveCount(0);
});
