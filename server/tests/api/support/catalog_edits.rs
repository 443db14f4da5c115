//! Changes to the sandbox's catalog that take away what its target offers.

pub const FIND_BY_KEY: (&str, &str) = ("find_by_key = { method = \"GET\", path = \"/requests/{key}\" }", "");
pub const KEYS: (&str, &str) = ("idempotency_header = \"Idempotency-Key\"", "");
pub const LOG: (&str, &str) =
    ("[action_log]\nhttp = { method = \"GET\", path = \"/actions\" }\nactor = \"countersign\"", "");
pub const BLIND: [(&str, &str); 3] = [FIND_BY_KEY, KEYS, LOG];
