"""Describes the target to the server, and promises no more than the target does."""

OPERATION = "books.post_entry"
GRANT = {"operations": [OPERATION]}


def to_toml(url: str, deduplicates: bool, timeout: str) -> str:
    by_key = 'idempotency_header = "Idempotency-Key"\nfind_by_key = { method = "GET", path = "/keys/{key}" }'
    read_back = 'read_back = { http = { method = "GET", path = "/entries/{id}" } }'
    return f"""
id = "books"
name = "Books"
target = "crash-campaign"

[connection]
kind = "http"
url = "{url}"
timeout = "{timeout}"
{by_key if deduplicates else ""}

[operations.post_entry]
kind = "mutation"
effects = ["update"]
http = {{ method = "POST", path = "/entries" }}
input.label = {{ type = "string", required = true }}
input.quantity = {{ type = "integer", required = true }}
output.id = {{ type = "string" }}
{read_back if deduplicates else ""}
"""
