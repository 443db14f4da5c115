//! The fixed words of the contract.

/// An enum whose variants are words on the wire and in the database, each with its meaning.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $(#[doc = $meaning:literal] $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $(#[doc = $meaning] #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning.trim_ascii_start(),)+ }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::ids::InvalidId;
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::ids::InvalidId(concat!("one of:" $(, " ", $word)+))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
}
pub(crate) use words;

words!(NodeKind {
    /// Fetches evidence and changes nothing.
    Read = "read",
    /// A value that the agent concluded from its sources.
    Inference = "inference",
    /// Changes something inside the workspace.
    Mutation = "mutation",
    /// Makes something leave the workspace.
    Disclosure = "disclosure",
    /// Lets time pass. What follows it needs a new approval.
    Wait = "wait",
    /// People approve or reject what follows.
    Decision = "decision",
    /// Reads the target back and compares it with what was approved.
    Verification = "verification",
});

words!(EffectClass {
    /// Creates or changes a record.
    Update = "update",
    /// Sends a message.
    Message = "message",
    /// Promises something to a customer.
    Commitment = "commitment",
    /// Removes a record.
    Deletion = "deletion",
    /// Joins two records into one.
    Merge = "merge",
    /// Copies records out.
    Export = "export",
    /// Changes who has access.
    PermissionChange = "permission_change",
});

words!(Recovery {
    /// The earlier state can be restored.
    Reversible = "reversible",
    /// Another effect can make up for it.
    Compensable = "compensable",
    /// It cannot be undone.
    Irreversible = "irreversible",
});

words!(
    /// Every edge points from the earlier node to the later one.
    EdgeKind {
    /// The later node's values rest on the earlier one.
    DerivedFrom = "derived_from",
    /// The earlier node must be done before the later one starts.
    MustPrecede = "must_precede",
    /// The later node runs only once the decision is an approval.
    RequiresApproval = "requires_approval",
    /// The later effect makes up for the earlier one.
    Compensates = "compensates",
});

words!(
    /// From least to most restricted.
    Label {
    /// May be shown to anybody.
    Public = "public",
    /// For the workspace.
    Internal = "internal",
    /// Held in confidence.
    Private = "private",
});

words!(Driver {
    /// The server runs each approved step.
    Server = "server",
    /// The agent asks for each approved step.
    Agent = "agent",
});

words!(Role {
    /// Decides on plans for their accounts.
    Owner = "owner",
    /// Sees all plans and gives the second approval.
    Manager = "manager",
    /// Sees plans and receipts, without prose.
    Compliance = "compliance",
    /// Looks after people, agents and systems, and sees no plans.
    Admin = "admin",
});

words!(Choice {
    /// The plan may run.
    Approve = "approve",
    /// The plan ends.
    Reject = "reject",
    /// An approval is taken back, which blocks every step not yet started.
    Withdraw = "withdraw",
});

words!(PlanState {
    /// The agent is still adding steps.
    Draft = "draft",
    /// The policy does not allow it. Nobody can approve it.
    Forbidden = "forbidden",
    /// A round of approval is open.
    AwaitingApproval = "awaiting_approval",
    /// Approved, and being carried out.
    Running = "running",
    /// In one of its waits.
    Waiting = "waiting",
    /// An effect is unconfirmed, and the server is checking.
    Reconciling = "reconciling",
    /// Every step is done.
    Completed = "completed",
    /// Ended early, with a stop reason.
    Stopped = "stopped",
    /// A reviewer said no.
    Rejected = "rejected",
    /// Nobody decided in time.
    Expired = "expired",
    /// Replaced by a revision.
    Superseded = "superseded",
});

words!(StepStatus {
    /// Not started.
    Pending = "pending",
    /// Started: a call in flight, a wait under way or a decision open.
    Running = "running",
    /// Sent, but nothing says yet whether it happened.
    Unconfirmed = "unconfirmed",
    /// The target accepted it, and it is being read back.
    Checking = "checking",
    /// Complete. For an effect, a manager settled that it happened.
    Done = "done",
    /// Done, and read back as approved.
    Verified = "verified",
    /// The target accepted it, but offers no way to read it back.
    Unverifiable = "unverifiable",
    /// The target accepted it, but reading back did not confirm it.
    Mismatch = "mismatch",
    /// It was sent, and a manager gave up finding out whether it happened.
    Abandoned = "abandoned",
    /// The target refused it, or the step did not succeed.
    Failed = "failed",
    /// Will never run, because the plan ended.
    Blocked = "blocked",
});

words!(Settlement {
    /// A manager found that the effect took place.
    Happened = "happened",
    /// A manager found that it did not.
    DidNotHappen = "did_not_happen",
    /// Nobody can tell, and nobody will look further.
    Abandoned = "abandoned",
});

words!(SequelKind {
    /// Makes up for what the earlier plan did.
    Undo = "undo",
    /// Does what the earlier plan did not get to.
    Rest = "rest",
});

words!(Verification {
    /// Every effect was read back as approved.
    Passed = "passed",
    /// At least one effect cannot be read back; the others passed.
    Partial = "partial",
});

words!(
    /// From least to most strict.
    Requirement {
    /// Runs without anybody's approval.
    Allow = "allow",
    /// Needs the owner's approval.
    Owner = "owner",
    /// Needs the owner and a manager, as two people.
    OwnerAndManager = "owner_and_manager",
    /// Cannot be approved.
    Forbidden = "forbidden",
});

impl NodeKind {
    pub fn is_effect(self) -> bool {
        matches!(self, Self::Mutation | Self::Disclosure)
    }
}

impl PlanState {
    pub fn has_ended(self) -> bool {
        match self {
            Self::Draft | Self::AwaitingApproval | Self::Running | Self::Waiting | Self::Reconciling => false,
            Self::Forbidden
            | Self::Completed
            | Self::Stopped
            | Self::Rejected
            | Self::Expired
            | Self::Superseded => true,
        }
    }
}

impl StepStatus {
    /// Whether what depends on the step may start.
    pub fn has_succeeded(self) -> bool {
        matches!(self, Self::Done | Self::Verified | Self::Unverifiable)
    }

    /// Whether an effect with this status took place, or cannot be said not to have.
    pub fn may_have_happened(self) -> bool {
        !matches!(self, Self::Pending | Self::Blocked | Self::Failed)
    }

    /// Whether an effect with this status has been sent and is not settled.
    pub fn is_in_flight(self) -> bool {
        matches!(self, Self::Running | Self::Unconfirmed | Self::Checking)
    }
}

impl Role {
    /// Whether a person with this role can stand as an account's owner. A manager may own accounts too.
    pub fn can_own(self) -> bool {
        matches!(self, Self::Owner | Self::Manager)
    }
}

words!(
    /// Why people are told of a plan, most pressing first.
    Notice {
    /// One of its steps was sent and is not confirmed.
    Unconfirmed = "unconfirmed",
    /// Its round of approval ends soon.
    Expiring = "expiring",
    /// It stopped.
    Stopped = "stopped",
    /// It waits for a decision.
    Waiting = "waiting",
});
