//! Pages of the lists that tools give.

use contract::problem::{Code, Problem};

pub const USUAL_PAGE: u32 = 20;

pub fn cursor(after: Option<String>) -> Result<Option<u64>, Problem> {
    let invalid =
        |_| Code::InvalidValue.because("`after` is not valid.", "Use the `next` of a page.").at("/after");
    after.map(|after| after.parse()).transpose().map_err(invalid)
}
