//! Choosing a password, from a link or while signed in.

use app::pages::admin::password;
use axum::extract::{Path, State};
use contract::{
    problem::{Code, Problem},
    view::SignInMethod,
};
use tower_sessions::Session;

use crate::{
    assets,
    auth::{self, Client},
    pages::{
        fields::{Fields, Form},
        visit::{Answer, Visit, page, see_other},
    },
    state::AppState,
};

fn typed_twice(form: &Fields) -> Result<&str, Problem> {
    let differ = || Code::InvalidValue.because("The two passwords differ.", "Type the same one twice.");
    Some(form.text("password")).filter(|password| *password == form.text("again")).ok_or_else(differ)
}

pub async fn invitation(State(state): State<AppState>, Path(token): Path<String>) -> Answer {
    Ok(page(None, password::join(assets::BASE, &state.engine.invited(&token).await?, None)))
}

pub async fn join(
    State(state): State<AppState>,
    Path(token): Path<String>,
    session: Session,
    client: Client,
    Form(form): Form,
) -> Answer {
    let person = state.engine.invited(&token).await?;
    let chosen = async { state.engine.accept_invitation(&token, typed_twice(&form)?).await };
    let proven = match chosen.await.map_err(engine::Error::problem) {
        Ok(proven) => proven,
        Err(problem) => {
            return Ok(page(Some(&problem), password::join(assets::BASE, &person, Some(&problem))));
        }
    };
    auth::begin(&session, &proven, &client, SignInMethod::Password).await?;
    Ok(see_other("/"))
}

pub async fn ask(visit: Visit) -> Answer {
    Ok(page(None, password::change(&visit.shell, None)))
}

pub async fn change(visit: Visit, session: Session, client: Client, Form(form): Form) -> Answer {
    let changed = async {
        visit
            .engine
            .change_password(&visit.caller, form.text("present"), typed_twice(&form)?, &client.network())
            .await
    };
    let proven = match changed.await.map_err(engine::Error::problem) {
        Ok(proven) => proven,
        Err(problem) => return Ok(page(Some(&problem), password::change(&visit.shell, Some(&problem)))),
    };
    auth::begin(&session, &proven, &client, SignInMethod::Password).await?;
    Ok(see_other(&visit.links().home()))
}
