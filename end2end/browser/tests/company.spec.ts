// An installation as a company runs it: with single sign-on, and behind nginx.

import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { connection, openLive } from "../support/console.js";
import { ADMIN, Installation, POSTGRES } from "../support/installation.js";
import { startNginx } from "../support/nginx.js";
import { freePort } from "../support/ports.js";
import { CLIENT_SECRET, Company, type Habits } from "../support/provider.js";

const OWNER = "owner@acme.example";
const SECRET = { COUNTERSIGN_SSO_CLIENT_SECRET: CLIENT_SECRET };

const singleSignOn = (company: Company) =>
  `[sso]\nissuer = "${company.issuer}"\nclient_id = "countersign"\nname = "Acme ID"\n`;

const test = base.extend<{ company: Company; installation: Installation; visitor: () => Promise<Page> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  company: async ({}, use) => {
    const company = await Company.start();
    company.accounts.owner = { email: OWNER, email_verified: true };
    await use(company);
    company.stop();
  },
  installation: async ({ company }, use) => {
    const installation = await Installation.init();
    await installation.command("person", "add", "--email", OWNER, "--role", "owner");
    await installation.configure(singleSignOn(company));
    await use(installation);
    await installation.remove();
  },
  visitor: async ({ browser, installation: _ }, use) => {
    const pages: Page[] = [];
    await use(async () => {
      const page = await browser.newPage({ ignoreHTTPSErrors: true });
      pages.push(page);
      return page;
    });
    await Promise.all(pages.map((page) => page.close()));
  },
});

const depart = (page: Page) => page.getByRole("link", { name: "Continue with Acme ID" }).click();
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function signIn(page: Page, url: string, account: string) {
  await page.context().clearCookies();
  await page.goto(url);
  await depart(page);
  await press(page, account);
}

test("single sign-on leads to the page that was asked for, however the provider signs", async ({
  company,
  installation,
  visitor,
}) => {
  const url = `http://${await installation.serve({ ...SECRET, COUNTERSIGN_LOG: "trace" })}`;
  const page = await visitor();
  await page.goto(url);
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
  await depart(page);
  await expect(page.getByRole("alert")).toContainText("did not work");

  const secrets = [CLIENT_SECRET, OWNER, "eyJ"];
  page.on("request", (request) => secrets.push(...new URL(request.url()).searchParams.getAll("code")));
  const providers: Habits[] = [
    { algorithm: "RS256" },
    { algorithm: "PS256", emailInToken: true },
    { algorithm: "ES256", authentication: "client_secret_post" },
    { algorithm: "EdDSA" },
  ];
  for (const habits of providers) {
    company.register(url, habits);
    await signIn(page, `${url}/w/acme/plans?search=a+b`, "owner");
    await expect(page).toHaveURL(`${url}/w/acme/plans?search=a+b`);
    await expect(page.locator("#account")).toContainText(OWNER);
  }
  expect(secrets).toHaveLength(7);
  expect(secrets.filter((secret) => installation.log.includes(secret))).toEqual([]);
});

test("single sign-on lets in nobody else", async ({ company, installation, visitor }) => {
  const url = `http://${await installation.serve(SECRET)}`;
  company.register(url);
  Object.assign(company.accounts, {
    stranger: { email: "stranger@acme.example", email_verified: true },
    unverified: { email: ADMIN, email_verified: false },
    unsaid: { email: ADMIN },
    successor: { email: OWNER, email_verified: true },
  });
  const [page, other] = [await visitor(), await visitor()];
  const callback = page.waitForRequest(/sso\/callback/);
  await page.goto(url);
  await depart(page);
  await other.goto(url);
  await depart(other);
  await press(page, "owner");
  await expect(page).toHaveTitle(/Inbox/);
  // Neither another browser, nor the same one again, can use the way back.
  for (const browser of [other, page]) {
    await browser.goto((await callback).url());
    await expect(browser.getByRole("alert")).toContainText("was begun in another window");
  }

  for (const [account, refusal] of Object.entries({
    stranger: "has no access",
    unverified: "no verified email address",
    unsaid: "no verified email address",
    successor: "Another company account",
    Cancel: "cancelled",
  })) {
    await signIn(page, url, account);
    await expect(page.getByRole("alert")).toContainText(refusal);
    expect((await page.request.get(`${url}/api/v1/session`)).status()).toBe(401);
  }

  await installation.stop();
  const mistyped = `http://${await installation.serve({ COUNTERSIGN_SSO_CLIENT_SECRET: "wrong" })}`;
  company.register(mistyped);
  await signIn(page, mistyped, "owner");
  await expect(page.getByRole("alert")).toContainText("did not work");
  await expect.poll(() => installation.log).toContain("check `client_id` and COUNTERSIGN_SSO_CLIENT_SECRET");
});

test("behind nginx with TLS, people sign in, pages stay live, and sign-ins end", async ({
  company,
  installation,
  visitor,
}) => {
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  await installation.configure(
    `public_url = "${url}"\ntrusted_proxies = ["127.0.0.1"]\n${singleSignOn(company)}`,
  );
  company.register(url);
  const servers = [await installation.serve(SECRET)];
  // Two take turns, so that each step of a sign-in may reach another.
  if (POSTGRES) servers.push(await installation.serve(SECRET));
  const stop = await startNginx(installation.folder, port, servers);
  try {
    const [admin, desk, phone] = [await visitor(), await visitor(), await visitor()];
    await admin.goto(url);
    await admin.getByLabel("Email").fill(ADMIN);
    await admin.getByLabel("Password").fill(installation.adminPassword);
    await press(admin, "Sign in");
    await expect(connection(admin)).toHaveText("Live");
    expect(await admin.context().cookies()).toContainEqual(
      expect.objectContaining({ name: "__Host-countersign", secure: true }),
    );
    await installation.command("person", "add", "--email", "new@acme.example", "--role", "manager");
    await expect(admin.getByRole("main")).toContainText("new@acme.example");
    const large = await admin.request.post(`${url}/api/v1/workspaces/acme/changes`, {
      data: "x".repeat(5 << 20),
      headers: { origin: url },
    });
    expect((await large.json()).code).toBe("too_large");

    // The browser is on a trusted address here, so it can stand in for an outer proxy.
    await phone.setExtraHTTPHeaders({ "x-forwarded-for": "192.0.2.7" });
    for (const page of [desk, phone]) {
      await signIn(page, url, "owner");
      await expect(connection(page)).toHaveText("Live");
    }
    await desk.locator("#account summary").click();
    await desk.getByRole("link", { name: "Your sign-ins" }).click();
    const rows = desk.getByRole("main").getByRole("listitem");
    await expect(rows).toHaveText([/Chrome on.*127\.0\.0\.1.*This browser/, /Single sign-on.*192\.0\.2\.7/]);
    await rows.getByRole("button", { name: "Sign out" }).click();
    await expect(rows).toHaveCount(1);
    await expect(connection(phone)).toContainText("Signed out");

    await openLive(desk, url);
    await admin
      .getByRole("listitem")
      .filter({ hasText: OWNER })
      .getByRole("link", { name: "Manage" })
      .click();
    await press(admin, "Deactivate…");
    await press(admin, "Confirm");
    await expect(connection(desk)).toContainText("Signed out");
    await signIn(desk, url, "owner");
    await expect(desk.getByRole("alert")).toContainText("has no access");
  } finally {
    await stop();
  }
});
