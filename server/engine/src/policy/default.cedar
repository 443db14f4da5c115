// Countersign's default policy, in Cedar (https://www.cedarpolicy.com).
//
// Three questions are asked about each effect, and each "no" makes the plan harder to run:
//
//   run                   no: the plan is forbidden
//   run_without_manager   no: the owner and a manager must approve
//   run_unattended        no: the owner must approve
//
// A forbid beats any permit. If a rule cannot be evaluated, the plan is forbidden.
// `countersign policy schema` lists the facts that `context` holds.
//
//   @id           names the rule in verdicts and receipts
//   @why          is what the reviewer reads
//   @way_forward  tells the agent or the owner what would be allowed
//   @path         is the chain to light up in the diagram: private, stale or merge
//   @expires      ends a standing rule; each must have one

@id("reads-only")
@why("This plan only reads, and changes nothing.")
permit (principal, action == Action::"read", resource);

// The agent's grant has already decided which operations it may propose.
@id("granted")
@why("The agent may propose this.")
permit (principal, action in [Action::"run", Action::"run_without_manager"], resource);

// Forbidden

@id("private-prose-leaves")
@why("The agent wrote this message after reading private evidence, so its words could give that evidence away.")
@way_forward("Send a template instead, whose blanks hold only numbers, dates and fixed choices. Or the owner rewrites the text, and a manager also approves.")
@path("private")
forbid (principal, action == Action::"run", resource)
when { context.leaves && context.private_prose };

@id("repeats-private-text")
@why("The outgoing text repeats words from private evidence.")
@way_forward("Leave those words out, or send a template.")
@path("private")
forbid (principal, action == Action::"run", resource)
when { context.leaves && context.repeats_private_text };

@id("stale-commitment")
@why("This would promise something on the strength of a conclusion that is too old.")
@way_forward("Read the evidence again and propose the plan afresh. The owner can do so by refreshing it.")
@path("stale")
forbid (principal, action == Action::"run", resource)
when { context.stale_inference && context.classes.contains("commitment") };

@id("merged-recipients")
@why("A recipient comes from a record that this plan merges, so the message could reach the wrong person.")
@way_forward("Merge in one plan. Once somebody has seen the result, send in another.")
@path("merge")
forbid (principal, action == Action::"run", resource)
when { context.leaves && context.merged_recipient };

@id("rests-on-refuted-finding")
@why("This plan fixes a finding that a critic has refuted.")
@way_forward("Revise the finding first, then propose the fix that the corrected claims call for.")
forbid (principal, action == Action::"run", resource)
when { context.findings.contains("refuted") };

// Owner and manager

@id("rests-on-hypothesis")
@why("This change rests on a finding that is not verified, so it may fix the wrong thing.")
@way_forward("The owner and a manager both approve, or a critic first confirms the finding from the system's log.")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.findings.containsAny(["question", "hypothesis", "stale"]) };

@id("private-evidence-shapes-outcome")
@why("Private evidence may have shaped what the customer is promised or told. Its text does not leave.")
@way_forward("The owner and a manager both approve.")
@path("private")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.private_exposure && (context.leaves || context.classes.contains("commitment")) }
unless { context.leaves && context.rewritten };

@id("rewritten-after-private-evidence")
@why("A person rewrote this message, because the agent had read private evidence. Check that it gives nothing away.")
@way_forward("The owner and a manager both approve.")
@path("private")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.private_exposure && context.leaves && context.rewritten };

@id("private-prose-spreads")
@why("The agent wrote this after reading private evidence, and more people will be able to read it.")
@way_forward("The owner and a manager both approve.")
@path("private")
forbid (principal, action == Action::"run_without_manager", resource)
when { !context.leaves && context.private_prose };

@id("unknown-recipient")
@why("A recipient is not a known contact of the account.")
@way_forward("The owner and a manager both approve, or the plan keeps to known contacts.")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.unknown_recipient };

@id("crosses-accounts")
@why("This plan writes to one customer, and reads records that are or may be another's. Check that nothing passes between them.")
@way_forward("The owner and a manager both approve, or each account gets a plan of its own.")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.crosses_accounts };

@id("far-reaching-effect")
@why("Exports, deletions, merges and changes of access always need a second person.")
@way_forward("The owner and a manager both approve.")
forbid (principal, action == Action::"run_without_manager", resource)
when { context.classes.containsAny(["export", "deletion", "merge", "permission_change"]) };

// Owner

// Whatever a standing rule says, only a reversible internal write or a fetch runs unattended.
@id("owner-approves")
@why("Nothing is changed or sent for an account until its owner approves.")
@way_forward("The owner approves.")
forbid (principal, action == Action::"run_unattended", resource)
unless {
    (!context.leaves && context.recovery == "reversible" && !context.classes.contains("commitment"))
    || context.fetches
};

// Standing rules. There are none by default. Two examples:
//
// @id("pipeline-upkeep")
// @why("This agent may keep Northwind's opportunities up to date.")
// @expires("2027-06-30T00:00:00Z")
// permit (principal == Agent::"renewals-agent", action == Action::"run_unattended", resource == Operation::"crm.update_opportunity")
// when { context.subjects == ["northwind"] && context.amount == 0 };
//
// @id("price-list")
// @why("The public price list may be fetched.")
// @expires("2027-06-30T00:00:00Z")
// permit (principal, action == Action::"run_unattended", resource == Operation::"web.fetch")
// when { context.hosts == ["prices.example"] };
