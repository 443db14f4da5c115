use super::*;

fn read(text: &str, variables: &[(&str, &str)]) -> Result<Config> {
    let variables = variables.iter().map(|(name, text)| (format!("COUNTERSIGN_{name}"), text.to_string()));
    let config = environment::apply(Config::checked_table(text)?, variables.collect())?;
    safety::check_network(&config).map(|()| config)
}

fn complaint(text: &str, variables: &[(&str, &str)]) -> String {
    read(text, variables).map_or_else(|error| format!("{error:#}"), |_| "accepted".into())
}

/// The template, with every setting in force.
fn uncommented() -> String {
    let lines = TEMPLATE.lines().filter(|line| !line.starts_with("# "));
    lines.map(|line| line.trim_start_matches('#')).collect::<Vec<_>>().join("\r\n")
}

#[test]
fn the_template_is_valid_and_shows_the_default_limits() {
    assert!(read(TEMPLATE, &[]).unwrap().sso == SingleSignOn::default());
    assert_eq!(read(&format!("\u{feff}{}", uncommented()), &[]).unwrap().limits, Limits::default());
}

#[test]
fn every_setting_has_a_variable_and_is_documented() {
    let docs = concat!(
        include_str!("../../../docs/running.md"),
        include_str!("../../../docs/limits.md"),
        include_str!("../../../docs/signing-in.md")
    );
    for (name, value) in toml::from_str::<toml::Table>(&uncommented()).unwrap() {
        let keys = match value.as_table() {
            Some(section) => section.keys().map(|key| (format!("{name}_{key}"), key.clone())).collect(),
            None => vec![(name.clone(), name)],
        };
        for (variable, key) in keys {
            assert!(docs.contains(&format!("`{key}`")), "{key}");
            let changed = read("", &[(&variable.to_uppercase(), "?")]);
            let is_text = |config: Config| config.log.is_some() || config.sso != SingleSignOn::default();
            assert!(changed.map_or(true, is_text), "{variable} was ignored");
        }
    }
}

#[test]
fn the_environment_overrides_the_file() {
    let variables = [
        ("LISTEN", "localhost:9"),
        ("LOG", ""),
        ("LIMITS_STREAMS", "7"),
        ("SSO_CLIENT_ID", "1234"),
        ("SSO_CLIENT_SECRET", "kept out"),
        ("SSO_ASSUME_VERIFIED_EMAIL", "true"),
        ("TRUSTED_PROXIES", "10.0.0.0/8, ::1"),
        ("TOKEN", "an agent's"),
    ];
    let file = "listen = '127.0.0.1:1'\nlog = 'debug'\n[limits]\nstreams = 1\nwaiting_plans = 2";
    let config = read(file, &variables).unwrap();
    assert_eq!((config.listen.0.port(), config.log.as_deref()), (9, Some("debug")));
    assert_eq!((config.limits.streams.get(), config.limits.waiting_plans.get()), (7, 2));
    assert_eq!((config.sso.client_id.as_deref(), config.sso.assume_verified_email), (Some("1234"), true));
    assert_eq!(config.trusted_proxies.len(), 2);
}

#[test]
fn a_fault_is_named_with_its_place_and_its_fix() {
    let tls = "public_url = 'https://console.example'";
    for (text, expected) in [
        ("\nlisen = 'x'", "line 2: unknown field `lisen`, expected one of `listen`"),
        ("listen = '3000'", "line 1: write an address and a port"),
        ("[limits]\nstreams = 0", "line 2: invalid value"),
        ("public_url = 'https://console.example/review'", "a host name of its own"),
        ("public_url = 'console.example'", "write a whole address"),
        ("public_url = 'http://console.example'", "TLS proxy"),
        ("listen = '0.0.0.0:3000'", "TLS proxy"),
        ("listen = '0.0.0.0:3000'\npublic_url = 'http://localhost:3000'", "TLS proxy"),
        (&format!("listen = '0.0.0.0:3000'\n{tls}"), "`trusted_proxies`"),
        (&format!("listen = '0.0.0.0:3000'\n{tls}\ntrusted_proxies = ['10.0.0.7']"), "accepted"),
        (tls, "accepted"),
        ("trusted_proxies = ['0.0.0.0/0']", "list only your proxies"),
        ("database = 'postgres://u:hunter2@db.example/c'", "sslmode=verify-full"),
        ("database = 'postgres://db.example/c?sslmode=prefer'", "sslmode=verify-full"),
        ("database = 'postgres:///c?host=db.example'", "sslmode=verify-full"),
        ("database = 'postgres://db.example/c?sslmode=require&sslmode=prefer'", "sslmode=verify-full"),
        ("database = 'postgres:///c?host=localhost&hostaddr=192.0.2.1'", "sslmode=verify-full"),
        ("database = 'postgres://db.example/c?sslmode=disable'", "accepted"),
        ("database = 'postgres://127.0.0.1/c'", "accepted"),
        ("database = 'postgres:///c?host=/run/postgresql'", "accepted"),
        ("database = 'mysql://u:hunter2@localhost/c'", "not a postgres:// URL"),
        ("database = 'postgres://u:hunter2@localhost/c", "line 1: "),
    ] {
        let found = complaint(text, &[]);
        assert!(found.contains(expected) && !found.contains("hunter2"), "{text}: {found}");
    }
    assert!(complaint("", &[("LIMITS_STREAM", "5")]).starts_with("COUNTERSIGN_LIMITS_STREAM: unknown field"));
    assert!(complaint("", &[("LOG_FORMAT", "xml")]).contains("`plain` or `json`"));
}

#[test]
fn a_variable_that_resembles_a_known_one_is_taken_for_a_slip() {
    for (name, meant) in [
        ("LISEN", "LISTEN"),
        ("LGO", "LOG"),
        ("TOKNE", "TOKEN"),
        ("PUBLICURL", "PUBLIC_URL"),
        ("LIMIT_STREAMS", "LIMITS_STREAMS"),
        ("SSO_CLIENT_SECRETS", "SSO_CLIENT_SECRET"),
        ("DATABASE_FIEL", "DATABASE_FILE"),
        ("DATABASE_URL", "DATABASE"),
        ("LOG_LEVEL", "LOG"),
    ] {
        assert_eq!(environment::meant_by(name).as_deref(), Some(meant));
    }
    for name in
        ["LOG_FORMAT", "SSO_ISSUER", "TOKEN_FILE", "BIN", "TEST_POSTGRES", "CRM_TOKEN", "TOKEN_CRM", "PORT"]
    {
        assert_eq!(environment::meant_by(name), None, "{name}");
    }
}
