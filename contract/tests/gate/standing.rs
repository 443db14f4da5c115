//! The checks that need nothing from the target.

use countersign_contract::{digest::Digest, stop::Cause::*, vocabulary::Requirement};

use crate::{
    plan::{INSTANT, id, ids, now},
    table::{Case, Outcome::*, check, check_prepared},
};

/// These hold for every effect, also in a plan that needs nobody's approval.
#[track_caller]
fn check_everywhere(cases: &[Case]) {
    check("update", cases);
    check("send", cases);
    check_prepared("update", |w| w.manifest.verdict.requirement = Requirement::Allow, cases);
}

#[test]
fn an_emergency_stop_comes_before_everything() {
    check_everywhere(&[
        ("workspace", |w| w.workspace_stopped = true, Stops(WorkspaceStopped)),
        ("agent", |w| w.agent_stopped = true, Stops(AgentStopped)),
        ("while held", |w| (w.agent_stopped, w.alike.unsettled) = (true, true), Stops(AgentStopped)),
        ("with a lost tool", |w| (w.workspace_stopped, w.revision) = (true, None), Stops(WorkspaceStopped)),
    ]);
}

#[test]
fn the_plan_is_the_one_that_was_filed() {
    check_everywhere(&[
        ("another digest", |w| w.filed_digest = Some(Digest::of("other")), Stops(DigestMismatch)),
        ("another workspace", |w| w.workspace = id("globex"), Stops(DigestMismatch)),
        ("another agent", |w| w.agent = id("intruder"), Stops(DigestMismatch)),
    ]);
}

#[test]
fn the_delegation_still_stands() {
    check_everywhere(&[
        ("revoked", |w| w.authority.delegation.revoked = true, Stops(DelegationChanged)),
        ("revised", |w| w.authority.delegation.version += 1, Stops(DelegationChanged)),
        ("expires now", |w| w.authority.delegation.terms.expires_at = Some(now()), Stops(DelegationChanged)),
        ("about to expire", |w| w.authority.delegation.terms.expires_at = Some(now() + INSTANT), Permitted),
        ("its person has left", |w| w.remove_member("dana"), Stops(DelegationChanged)),
        ("somebody else has left", |w| w.remove_member("omar"), Permitted),
    ]);
}

#[test]
fn the_grant_still_stands() {
    check_everywhere(&[
        ("revoked", |w| w.authority.grant.revoked = true, Stops(GrantChanged)),
        ("revised", |w| w.authority.grant.version += 1, Stops(GrantChanged)),
        ("expires now", |w| w.grant().expires_at = Some(now()), Stops(GrantChanged)),
        ("about to expire", |w| w.grant().expires_at = Some(now() + INSTANT), Permitted),
        ("for other operations", |w| w.grant().operations = ids(&["crm.get", "mail.*"]), Stops(GrantChanged)),
        ("by name", |w| w.grant().operations = ids(&["crm.update_opportunity", "crm.send_email"]), Permitted),
        ("for another subject", |w| w.grant().subjects = Some(ids(&["harbor"])), Stops(GrantChanged)),
        ("for no subject", |w| w.grant().subjects = Some([].into()), Stops(GrantChanged)),
        ("for this subject", |w| w.grant().subjects = Some(ids(&["northwind"])), Permitted),
    ]);
}

#[test]
fn the_policy_the_tool_and_the_target_are_unchanged() {
    check_everywhere(&[
        ("another policy", |w| w.policy = Digest::of("other"), Stops(PolicyChanged)),
        ("a standing rule ends now", |w| w.manifest.verdict.valid_until = Some(now()), Stops(PolicyChanged)),
        ("it has ended", |w| w.manifest.verdict.valid_until = Some(now() - INSTANT), Stops(PolicyChanged)),
        ("it is about to", |w| w.manifest.verdict.valid_until = Some(now() + INSTANT), Permitted),
        ("a revised tool", |w| w.revision = Some(Digest::of("other")), Stops(ToolChanged)),
        ("a removed tool", |w| w.revision = None, Stops(ToolChanged)),
        ("another target", |w| w.target = Some(id("production")), Stops(TargetChanged)),
        ("no target", |w| w.target = None, Stops(TargetChanged)),
    ]);
}

#[test]
fn the_deadline_has_not_come() {
    check_everywhere(&[
        ("past", |w| w.node().deadline = now() - INSTANT, Stops(Deadline)),
        ("now", |w| w.node().deadline = now(), Stops(Deadline)),
        ("about to come", |w| w.node().deadline = now() + INSTANT, Permitted),
    ]);
}
