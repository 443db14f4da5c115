//! What the engine hands to pages and to the API, already filtered for the person or agent who asked.
//!
//! Withheld text is not in these types at all, so nothing that renders them can leak it.

mod administration;
mod agents;
mod candidates;
mod compliance;
mod directory;
mod disclosures;
mod findings;
mod lists;
mod notices;
mod review;
mod sign_ins;
mod status;
mod steps;

pub use administration::*;
pub use agents::*;
pub use candidates::*;
pub use compliance::*;
pub use directory::*;
pub use disclosures::*;
pub use findings::*;
pub use lists::*;
pub use notices::*;
pub use review::*;
pub use sign_ins::*;
pub use status::*;
pub use steps::*;
