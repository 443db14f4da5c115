//! Pan and zoom. Zooming sets the drawing's width; panning scrolls the box around it.

use wasm_bindgen::JsCast;
use web_sys::{DomRect, Element, HtmlElement, SvgElement};

use super::dom::attribute;

const CLOSEST: f64 = 2.5;
/// Zooming out stops here, or where the whole drawing fits if that is further.
const FURTHEST: f64 = 0.4;

pub type Point = (f64, f64);

#[derive(Clone)]
pub struct Camera {
    pub viewport: HtmlElement,
    drawing: SvgElement,
}

impl Camera {
    pub fn inside(frame: &Element) -> Option<Self> {
        let find = |selector| frame.query_selector(selector).ok().flatten();
        Some(Self { viewport: find(".viewport")?.unchecked_into(), drawing: find("svg")?.unchecked_into() })
    }

    pub fn pan(&self, (right, down): Point) {
        self.viewport.scroll_by_with_x_and_y(right, down);
    }

    /// Zooms so that what is under `anchor`, or else in the middle, stays there.
    pub fn zoom(&self, factor: f64, anchor: Option<Point>) {
        let (x, y) = anchor.unwrap_or_else(|| centre(&self.viewport.get_bounding_client_rect()));
        let before = self.drawing.get_bounding_client_rect();
        let scale = before.width() / self.natural("width") * factor;
        self.set_scale(scale.min(CLOSEST).max(self.fitting_scale().min(FURTHEST)));
        let after = self.drawing.get_bounding_client_rect();
        let growth = after.width() / before.width();
        self.pan((after.x() + (x - before.x()) * growth - x, after.y() + (y - before.y()) * growth - y));
    }

    pub fn fit(&self) {
        self.set_scale(self.fitting_scale());
    }

    /// Scrolls the box, and not the page, until `step` is in the middle.
    pub fn centre_on(&self, step: &Element) {
        let (x, y) = centre(&step.get_bounding_client_rect());
        let (middle_x, middle_y) = centre(&self.viewport.get_bounding_client_rect());
        self.pan((x - middle_x, y - middle_y));
    }

    fn fitting_scale(&self) -> f64 {
        let across = f64::from(self.viewport.offset_width() - 1) / self.natural("width");
        let down = f64::from(self.viewport.offset_height() - 1) / self.natural("height");
        across.min(down).min(1.0)
    }

    fn natural(&self, dimension: &str) -> f64 {
        attribute(&self.drawing, dimension).parse::<u32>().map_or(1.0, f64::from)
    }

    fn set_scale(&self, scale: f64) {
        // The box keeps its height, so that zooming moves nothing else on the page.
        _ = self.viewport.style().set_property("height", &format!("{}px", self.viewport.offset_height()));
        let width = (self.natural("width") * scale).max(1.0) as u32;
        _ = self.drawing.style().set_property("width", &format!("{width}px"));
        _ = self.drawing.style().set_property("max-width", "none");
    }
}

pub fn centre(area: &DomRect) -> Point {
    (area.x() + area.width() / 2.0, area.y() + area.height() / 2.0)
}
