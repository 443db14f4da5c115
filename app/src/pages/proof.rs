//! The key and the latest checkpoint, and how to check an export against them.

use contract::view::ProofView;
use leptos::prelude::*;

use super::{
    Shell,
    document::{Head, sheet},
};
use crate::{components::chrome::Section, words};

pub fn render(shell: &Shell, proof: &ProofView) -> String {
    let links = shell.links();
    shell.render(Head { section: Some(Section::Proof), ..Head::titled("Proof") }, || {
        let download = |call, name| view! { <div class="buttons"><a class="button" href=links.api(call)>{name}</a></div> };
        let content = view! {
            <p class="muted">"Anybody can check the receipts offline, without trusting this server."</p>
            <section class="card stack">
                <h2>"1. Keep the key"</h2>
                <p>"It checks this workspace’s signatures, and is no secret. Download it once."</p>
                <pre class="listing">{proof.key.clone()}</pre>
                {download("checkpoint/key", "Download the key")}
            </section>
            <section class="card stack">
                <h2>"2. Keep checkpoints"</h2>
                <p>
                    {format!("This one vouches for the {} so far. ", words::count(proof.size as usize, "receipt"))}
                    "Keep it where this server’s operator cannot reach. If any of them is ever changed or removed, it will show."
                </p>
                <pre class="listing">{proof.checkpoint.clone()}</pre>
                {download("checkpoint", "Download a checkpoint")}
            </section>
            <section class="card stack">
                <h2>"3. Check an export"</h2>
                <p>"At any later time, export the receipts and run this. It names the first receipt that is bad or missing."</p>
                <pre class="listing">"countersign verify EXPORT --key KEY --checkpoint CHECKPOINT"</pre>
                {download("receipts/export", "Export all receipts")}
            </section>
        };
        sheet("Proof".into(), None, content.into_any())
    })
}
