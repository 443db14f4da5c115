pub fn router() -> axum::Router<crate::state::AppState> {
    axum::Router::new()
}
pub async fn not_found() -> axum::http::StatusCode {
    axum::http::StatusCode::NOT_FOUND
}
