//! Signing in and out, and finding the way to a person's workspace.

use app::{
    links::{self, Links},
    pages,
};
use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use contract::problem::Problem;
use tower_sessions::Session;

use super::{
    fields::{Form, Query},
    visit::{Answer, page, see_other},
};
use crate::{
    assets,
    auth::{
        self, Client,
        single_sign_on::{self, Return},
    },
    state::AppState,
};

pub async fn start(State(state): State<AppState>, session: Session) -> Answer {
    let Some(person) = auth::signed_in(&session).await? else {
        return Ok(see_other(links::SIGN_IN));
    };
    Ok(match state.engine.workspaces_of(&person).await?.first() {
        Some(workspace) => see_other(&Links(&workspace.id).home()),
        None => page(None, pages::problem::no_workspace(assets::BASE)),
    })
}

fn form_page(state: &AppState, next: &str, email: &str, problem: Option<Problem>) -> Response {
    let provider = state.single_sign_on.as_ref().map(|provider| pages::sign_in::Provider {
        name: &provider.name,
        address: links::leading_to(links::SINGLE_SIGN_ON, next),
    });
    page(problem.as_ref(), pages::sign_in::render(assets::BASE, provider, next, email, problem.as_ref()))
}

pub async fn form(State(state): State<AppState>, session: Session, Query(query): Query) -> Answer {
    let next = within_site(query.text("next"));
    Ok(match auth::signed_in(&session).await? {
        Some(_) => see_other(next),
        None => form_page(&state, next, "", None),
    })
}

pub async fn submit(
    State(state): State<AppState>,
    session: Session,
    client: Client,
    Form(form): Form,
) -> Answer {
    let (next, email) = (within_site(form.text("next")), form.text("email"));
    Ok(match auth::sign_in(&state, &session, &client, email, form.text("password")).await {
        Ok(_) => see_other(next),
        Err(error) => form_page(&state, next, email, Some(error.problem())),
    })
}

pub async fn to_provider(
    State(state): State<AppState>,
    client: Client,
    headers: HeaderMap,
    Query(query): Query,
) -> Response {
    let next = within_site(query.text("next"));
    // Another site's images could use up an office's attempts.
    if headers.get("sec-fetch-dest").is_some_and(|destination| destination != "document") {
        return form_page(&state, next, "", None);
    }
    match single_sign_on::depart(&state, &client, next).await {
        Ok((address, cookie)) => {
            ([(header::SET_COOKIE, cookie)], see_other(address.as_str())).into_response()
        }
        Err(error) => form_page(&state, next, "", Some(error.problem())),
    }
}

pub async fn from_provider(
    State(state): State<AppState>,
    session: Session,
    client: Client,
    headers: HeaderMap,
    Query(query): Query,
) -> Response {
    let back = Return { state: query.text("state"), code: query.text("code"), issuer: query.text("iss") };
    let resumed = match single_sign_on::resume(&state, &headers, &back).await {
        Ok(resumed) => resumed,
        Err(error) => return form_page(&state, "/", "", Some(error.problem())),
    };
    match resumed.sign_in(&state, &session, &client, &back).await {
        Ok(()) => see_other(&resumed.next),
        Err(error) => form_page(&state, &resumed.next, "", Some(error.problem())),
    }
}

pub async fn sign_out(session: Session) -> Answer {
    auth::sign_out(&session).await?;
    Ok(see_other(links::SIGN_IN))
}

/// `next` if it is a page of a workspace, written in characters that no browser reads as another site.
fn within_site(next: &str) -> &str {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_?=&".contains(&byte);
    let (path, query) = next.split_once('?').unwrap_or((next, ""));
    let is_encoded = |byte: u8| is_plain(byte) || b"%+.*@".contains(&byte);
    if path.starts_with("/w/") && path.bytes().all(is_plain) && query.bytes().all(is_encoded) {
        next
    } else {
        "/"
    }
}

#[cfg(test)]
mod tests {
    use super::within_site;

    #[test]
    fn signing_in_never_leads_to_another_site() {
        assert_eq!(within_site("/w/acme/plans/pl_1?step=send"), "/w/acme/plans/pl_1?step=send");
        let filtered = "/w/acme/disclosures?recipient=a%40b.example&channel=by+post";
        assert_eq!(within_site(filtered), filtered);
        for next in ["", "//other.example", "https://other.example", "/\\other", "/w/..//other", "/w/\r\nx"] {
            assert_eq!(within_site(next), "/", "{next}");
        }
    }
}
