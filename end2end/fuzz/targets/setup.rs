//! What operators and admins write: catalogs with their paths and templates, settings and policies. Nothing is called.
#![no_main]

use engine::{Catalog, CatalogFile, Policy, Settings};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = (Settings::parse(text), Policy::parse(text));
    if let Ok(file) = CatalogFile::parse(text) {
        _ = Catalog::default().add(file, |_| Some("secret".to_owned()));
    }
});
