// Calls Countersign's tools with the official TypeScript client, through `countersign mcp` as a desktop
// client would. Run it with `npm ci && npm start`.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { COUNTERSIGN_BIN = "countersign", COUNTERSIGN_URL = "", COUNTERSIGN_TOKEN = "" } = process.env;
const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(
  new StdioClientTransport({
    command: COUNTERSIGN_BIN,
    args: ["mcp"],
    env: { COUNTERSIGN_URL, COUNTERSIGN_TOKEN },
  }),
);

type Step = { step: string };
type Plan = { id: string; state: string; review_url: string };

async function call<Answer>(name: string, input: Record<string, unknown>): Promise<Answer> {
  const result = await client.callTool({ name, arguments: input });
  if (result.isError) throw new Error(JSON.stringify(result.structuredContent));
  return result.structuredContent as Answer;
}

const deal = await call<Step>("crm__get_opportunity", { id: "renewal" });
const update = await call<Step>("crm__update_opportunity", { id: "renewal", discount_percent: 8 });
const email = await call<Step>("crm__send_email", {
  to: ["buyer@northwind.example"],
  subject: "Your renewal",
  body: "We can offer 8% off.",
});
let plan = await call<Plan>("submit_plan", {
  purpose: "Offer a renewal discount",
  reads: [deal.step],
  effects: [update.step, email.step],
});
console.log(`Review it at ${plan.review_url}`);

while (["awaiting_approval", "running", "waiting", "reconciling"].includes(plan.state)) {
  plan = await call<Plan>("get_plan", { plan: plan.id, wait_seconds: 25 });
}
console.log(plan.state);
await client.close();
