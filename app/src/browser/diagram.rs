//! Turns the mouse, fingers and keys on the diagram into moves of its camera and its selection.

use std::{cell::Cell, rc::Rc};

use leptos::prelude::window;
use web_sys::{Element, Event, KeyboardEvent, MouseEvent, TouchEvent, WheelEvent};

use super::{
    camera::{Camera, Point},
    dom::{attribute, event_in, listen, set_class},
    selection::{self, STEP},
};

const ZOOM_STEP: f64 = 1.25;
/// A press that moves fewer pixels than this is a click.
const DRAG_THRESHOLD: f64 = 4.0;

pub fn attach(frame: &Element) -> Option<()> {
    let camera = Camera::inside(frame)?;
    let find = |selector| frame.query_selector(selector).ok().flatten();
    let notable = ["[aria-current='true']", "[data-step].stopped", "[data-status='running']"]
        .into_iter()
        .find_map(find);
    if let Some(step) = &notable {
        camera.centre_on(step);
    }
    if let Some(step) = notable.or_else(|| find(STEP)) {
        selection::make_tab_stop(frame, &step);
    }

    zoom_with_buttons(frame, camera.clone());
    zoom_with_wheel(camera.clone());
    zoom_with_fingers(camera.clone());
    drag_or_click(camera.clone());
    follow_keys(camera);
    Some(())
}

fn zoom_with_buttons(frame: &Element, camera: Camera) {
    listen(frame, "click", move |event: Event| {
        match event_in(&event, "[data-zoom]").map(|button| attribute(&button, "data-zoom")).as_deref() {
            Some("in") => camera.zoom(ZOOM_STEP, None),
            Some("out") => camera.zoom(1.0 / ZOOM_STEP, None),
            Some(_) => camera.fit(),
            None => {}
        }
    });
}

/// A plain wheel is left to scroll. A trackpad's pinch arrives as a wheel with Ctrl.
fn zoom_with_wheel(camera: Camera) {
    listen(&camera.viewport.clone(), "wheel", move |event: WheelEvent| {
        if event.ctrl_key() || event.meta_key() {
            event.prevent_default();
            camera.zoom(1.0 - event.delta_y().clamp(-20.0, 20.0) / 100.0, Some(position(&event)));
        }
    });
}

fn zoom_with_fingers(camera: Camera) {
    let last_spread = Rc::new(Cell::new(None));
    for name in ["touchstart", "touchmove", "touchend"] {
        let (camera, last_spread) = (camera.clone(), last_spread.clone());
        listen(&camera.viewport.clone(), name, move |event: TouchEvent| {
            let finger = |index| {
                event.touches().get(index).map(|at| (f64::from(at.client_x()), f64::from(at.client_y())))
            };
            let pair = finger(0).zip(finger(1));
            let before = last_spread.replace(pair.map(|(a, b)| distance(a, b).max(1.0)));
            if let Some(((a, b), before)) = pair.zip(before).filter(|_| event.cancelable()) {
                event.prevent_default();
                camera.zoom(distance(a, b) / before, Some((a.0.midpoint(b.0), a.1.midpoint(b.1))));
            }
        });
    }
}

fn drag_or_click(camera: Camera) {
    #[derive(Default)]
    struct Press {
        at: Cell<Option<Point>>,
        has_moved: Cell<bool>,
    }
    let (shared, viewport) = (Rc::new(Press::default()), camera.viewport.clone());

    let press = shared.clone();
    listen(&viewport, "mousedown", move |event: MouseEvent| {
        press.has_moved.set(false);
        press.at.set((event.button() == 0).then(|| position(&event)));
    });
    listen(&viewport, "dragstart", |event: Event| event.prevent_default());

    let press = shared.clone();
    listen(&window(), "mousemove", move |event: MouseEvent| {
        let Some(from) = press.at.get() else { return };
        let to = position(&event);
        if press.has_moved.get() || distance(from, to) > DRAG_THRESHOLD {
            press.has_moved.set(true);
            press.at.set(Some(to));
            set_class(&camera.viewport, "dragging", true);
            camera.pan((from.0 - to.0, from.1 - to.1));
        }
    });

    let (press, diagram) = (shared.clone(), viewport.clone());
    listen(&window(), "mouseup", move |_: Event| {
        press.at.set(None);
        set_class(&diagram, "dragging", false);
    });

    listen(&viewport.clone(), "click", move |event: MouseEvent| {
        if event.ctrl_key() || event.meta_key() || event.shift_key() {
            return;
        }
        event.prevent_default();
        // Enter on a step is a click too, with a count of zero.
        if event.detail() == 0 || !shared.has_moved.get() {
            selection::select(&viewport, event_in(&event, STEP).as_ref());
        }
    });
}

fn follow_keys(camera: Camera) {
    let diagram = camera.viewport.clone();
    listen(&camera.viewport, "focusin", move |event: Event| {
        if let Some(step) = event_in(&event, STEP) {
            selection::make_tab_stop(&diagram, &step);
        }
    });
    listen(&camera.viewport.clone(), "keydown", move |event: KeyboardEvent| {
        let Some(step) = event_in(&event, STEP) else { return };
        if event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let diagram = &camera.viewport;
        match event.key().as_str() {
            "ArrowLeft" => selection::focus_towards(diagram, &step, (-1.0, 0.0)),
            "ArrowRight" => selection::focus_towards(diagram, &step, (1.0, 0.0)),
            "ArrowUp" => selection::focus_towards(diagram, &step, (0.0, -1.0)),
            "ArrowDown" => selection::focus_towards(diagram, &step, (0.0, 1.0)),
            " " => selection::select(diagram, Some(&step)),
            "Escape" => selection::select(diagram, None),
            "+" | "=" => camera.zoom(ZOOM_STEP, None),
            "-" => camera.zoom(1.0 / ZOOM_STEP, None),
            "0" => camera.fit(),
            _ => return,
        }
        event.prevent_default();
    });
}

fn position(event: &MouseEvent) -> Point {
    (f64::from(event.client_x()), f64::from(event.client_y()))
}

fn distance(a: Point, b: Point) -> f64 {
    (a.0 - b.0).hypot(a.1 - b.1)
}
