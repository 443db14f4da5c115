//! Builds a request. Input fills segments, parameters and the body, and never the host, the path's shape or a header.

use contract::json::{self, Object};
use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::{Route, route::Method, shape::as_text};

/// `None` if a value cannot stand as one path segment.
pub(super) fn build(client: &Client, base: &Url, route: &Route, input: &Object) -> Option<RequestBuilder> {
    let mut url = base.clone();
    let mut path = url.path_segments_mut().ok()?;
    path.pop_if_empty();
    for (segment, is_field) in route.segments() {
        if is_field {
            // The URL parser drops tabs and line breaks, which could turn other text into `..`.
            let is_one_segment =
                |text: &String| !matches!(text.as_str(), "" | "." | "..") && !text.contains(char::is_control);
            path.push(&input.get(segment).map(as_text).filter(is_one_segment)?);
        } else {
            path.push(segment);
        }
    }
    drop(path);
    let request = match route.method {
        Method::Get => client.get(url),
        Method::Delete => client.delete(url),
        Method::Post => client.post(url),
        Method::Put => client.put(url),
        Method::Patch => client.patch(url),
    };
    let rest = || Value::Object(route.rest(input));
    let query =
        route.query.as_ref().map(|query| query.fill(input)).or_else(|| (!route.has_body()).then(rest));
    let pairs = query.iter().filter_map(Value::as_object).flatten().flat_map(|(name, value)| {
        let items = json::items(value);
        items.iter().map(move |item| (name, as_text(item)))
    });
    let request = request.query(&pairs.collect::<Vec<_>>());
    Some(match &route.body {
        _ if !route.has_body() => request,
        Some(body) => request.json(&body.fill(input)),
        None => request.json(&rest()),
    })
}
