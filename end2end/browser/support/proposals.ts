// Proposals over the sandbox CRM's fictional account, Northwind.

export const BUYER = "buyer@northwind.example";

export function email(input: object = {}, more: object = {}) {
  const message = { to: [BUYER], subject: "Your renewal", body: "We can offer 8% off.", ...input };
  return { id: "send", call: "crm.send_email", input: message, ...more };
}

export function task(id: string, title: string) {
  const input = { account_id: "northwind", title, due: "2030-01-15T09:00:00Z" };
  return { id, call: "crm.create_task", input };
}

const readDeal = { id: "deal", call: "crm.get_opportunity", input: { id: "renewal" } };
const readNote = { id: "note", call: "crm.get_note", input: { id: "confidence" } };
const update = {
  id: "update",
  call: "crm.update_opportunity",
  input: { id: "renewal", discount_percent: { $from: "discount" } },
};

/** Needs the owner alone. */
export function renewal({ discount = 8, message = {} } = {}) {
  return {
    purpose: "Offer a renewal discount",
    steps: [
      readDeal,
      { id: "discount", infer: discount, derived_from: ["deal"], fresh_for: "24h" },
      update,
      email(message, { after: ["update"] }),
    ],
  };
}

/** The discount rests on a private note, so it needs a manager too. */
export const renewalFromNote = {
  purpose: "Offer a renewal discount",
  story: "The account looks at risk, so I suggest a modest discount.",
  steps: [
    readNote,
    readDeal,
    { id: "sentiment", infer: "at risk", derived_from: ["note"], fresh_for: "24h" },
    { id: "discount", infer: 8, derived_from: ["sentiment", "deal"], join: "all", fresh_for: "24h" },
    update,
    {
      id: "send",
      call: "crm.send_template",
      after: ["update"],
      input: {
        to: [BUYER],
        template: "renewal_offer",
        slots: { discount_percent: { $from: "discount" }, sign_by: "2030-01-31" },
      },
    },
  ],
};

/** The agent's own prose, written after it read a private note: forbidden. */
export function leak(body: string) {
  return { purpose: "Reassure the buyer", steps: [readNote, email({ body }, { derived_from: ["note"] })] };
}
