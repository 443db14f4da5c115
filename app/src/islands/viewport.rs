//! The window onto the diagram. It is an ordinary scrolling box, so it pans without JavaScript too.

use leptos::{html::Div, prelude::*};

#[island]
pub fn Viewport(children: Children) -> impl IntoView {
    let frame = NodeRef::<Div>::new();
    let is_ready = RwSignal::new(false);
    #[cfg(feature = "hydrate")]
    Effect::new(move || {
        if let Some(frame) = frame.get() {
            is_ready.set(crate::browser::diagram::attach(&frame).is_some());
        }
    });

    view! {
        <div class="diagram" node_ref=frame>
            <div class="zoom" role="group" aria-label="Zoom" hidden=move || !is_ready.get()>
                <button type="button" data-zoom="out" aria-label="Zoom out">"−"</button>
                <button type="button" data-zoom="in" aria-label="Zoom in">"+"</button>
                <button type="button" data-zoom="fit">"Fit"</button>
            </div>
            <div class="viewport">{children()}</div>
        </div>
    }
}
