//! What a notification says: counts and links, and nothing of what any plan would do.

use contract::{
    view::{MemberView, NoticeView},
    vocabulary::Notice,
};
use serde_json::{Value, json};

use crate::wording::{count, list};

const MOST_LINKS_IN_A_MAIL: usize = 50;
/// Slack takes 3,000 characters in a section.
const MOST_LINKS_IN_SLACK: usize = 10;

/// Each reason's headline, and its notices.
fn grouped<'a>(notices: &'a [&'a NoticeView]) -> impl Iterator<Item = (String, &'a [&'a NoticeView])> {
    notices.chunk_by(|one, other| one.reason == other.reason).filter_map(|group| {
        let [one, several] = match group.first()?.reason {
            Notice::Unconfirmed => ["has an unconfirmed step", "have an unconfirmed step"],
            Notice::Expiring => ["is about to expire", "are about to expire"],
            Notice::Stopped => ["has stopped", "have stopped"],
            Notice::Waiting => ["is waiting for a decision", "are waiting for a decision"],
        };
        Some((
            format!("{} {}", count(group.len(), "plan"), if group.len() == 1 { one } else { several }),
            group,
        ))
    })
}

pub fn subject(notices: &[&NoticeView]) -> String {
    format!("Countersign: {}", list(grouped(notices).map(|(headline, _)| headline), 4))
}

fn links(group: &[&NoticeView], most: usize) -> String {
    let more = (group.len() > most).then(|| format!("and {} more", group.len() - most));
    group.iter().take(most).map(|notice| notice.review_url.clone()).chain(more).collect::<Vec<_>>().join("\n")
}

pub fn plain(notices: &[&NoticeView], home: &str) -> String {
    let parts = grouped(notices)
        .map(|(headline, group)| format!("{headline}:\n{}\n\n", links(group, MOST_LINKS_IN_A_MAIL)));
    format!(
        "{}Your inbox: {home}\nNothing is approved by replying, or by opening a link.\n",
        parts.collect::<String>()
    )
}

/// Names go only in `plain_text`, where nothing can ping a channel or disguise a link.
pub fn slack(notices: &[&NoticeView], members: &[MemberView], home: &str) -> Value {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let section =
        |text: String| json!({"type": "section", "text": {"type": "mrkdwn", "text": escaped(&text)}});
    let blocks = grouped(notices).flat_map(|(headline, group)| {
        let named = members.iter().filter(|member| group.iter().any(|notice| notice.people.contains(&member.person.id)));
        let names = format!("For {}", list(named.map(|member| member.person.name.clone()), 8));
        [
            section(format!("*{headline}*\n{}", links(group, MOST_LINKS_IN_SLACK))),
            json!({"type": "context", "elements": [{"type": "plain_text", "text": escaped(&names), "emoji": false}]}),
        ]
    });
    let blocks: Vec<Value> = blocks.chain([section(format!("The inbox: {home}"))]).collect();
    json!({"text": subject(notices), "blocks": blocks})
}
