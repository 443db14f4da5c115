//! A message as it goes on the wire. No text of the agent's can add a header or a recipient.

use base64::{Engine, prelude::BASE64_STANDARD};
use contract::{digest::Digest, gate::Permitted, json};
use lettre::{
    Message,
    message::{
        Body, Mailbox,
        header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue},
    },
};
use serde_json::Value;

/// The input fields of a mail operation that hold recipients, and those that hold text.
pub const MAIL_RECIPIENTS: [&str; 3] = ["to", "cc", "bcc"];
pub const MAIL_TEXTS: [&str; 2] = ["subject", "body"];

/// Few enough that an encoded word of them stays within its 75 characters.
const CHARACTERS_PER_WORD: usize = 10;

#[derive(Default)]
pub struct Mail<'a> {
    /// The Message-ID, up to its `@`.
    pub id: String,
    pub to: Vec<&'a str>,
    pub cc: Vec<&'a str>,
    pub bcc: Vec<&'a str>,
    pub reply_to: Vec<&'a str>,
    pub subject: &'a str,
    pub body: &'a str,
}

impl<'a> Mail<'a> {
    pub(crate) fn permitted(permit: &'a Permitted) -> Self {
        let [to, cc, bcc] =
            MAIL_RECIPIENTS.map(|field| permit.input.get(field).map(json::strings).unwrap_or_default());
        let [subject, body] =
            MAIL_TEXTS.map(|field| permit.input.get(field).and_then(Value::as_str).unwrap_or_default());
        // A step's id is the agent's own text, which nobody approved for sending.
        let (plan, _) = permit.idempotency_key.split_once('.').unwrap_or_default();
        let hash = Digest::of(&permit.idempotency_key).to_string();
        let id = format!("{plan}.{:.16}", hash.trim_start_matches("sha256:"));
        Self { id, to, cc, bcc, reply_to: permit.owners.iter().map(String::as_str).collect(), subject, body }
    }

    pub(super) fn message_id(&self, from: &Mailbox) -> String {
        format!("<{}@{}>", self.id, from.email.domain())
    }

    /// `None` if an address is not one, or there is no recipient.
    pub(super) fn compose(&self, from: &Mailbox) -> Option<Message> {
        let mut message = Message::builder().from(from.clone()).message_id(Some(self.message_id(from)));
        type Add = fn(lettre::message::MessageBuilder, Mailbox) -> lettre::message::MessageBuilder;
        let lists: [(_, Add); 4] = [
            (&self.to, |message, mailbox| message.to(mailbox)),
            (&self.cc, |message, mailbox| message.cc(mailbox)),
            (&self.bcc, |message, mailbox| message.bcc(mailbox)),
            (&self.reply_to, |message, mailbox| message.reply_to(mailbox)),
        ];
        for (addresses, add) in lists {
            for address in addresses {
                message = add(message, Mailbox::new(None, address.parse().ok()?));
            }
        }
        // Plain ASCII on the wire, so that no server has a reason to rewrite it.
        let body =
            Body::new_with_encoding(self.body.to_owned(), ContentTransferEncoding::QuotedPrintable).ok()?;
        message.raw_header(subject(self.subject)).header(ContentType::TEXT_PLAIN).body(body).ok()
    }
}

/// All but plain words are encoded whole. Otherwise a reader would decode a word that only looks encoded, or
/// drop the spaces between two that are, and see something else than was approved.
fn subject(text: &str) -> HeaderValue {
    let name = HeaderName::new_from_ascii_str("Subject");
    let is_plain =
        |word: &str| !word.is_empty() && !word.contains("=?") && word.bytes().all(|b| b.is_ascii_graphic());
    if text.split(' ').all(is_plain) {
        return HeaderValue::new(name, text.to_owned());
    }
    let word = |part: &[char]| format!("=?utf-8?b?{}?=", BASE64_STANDARD.encode(String::from_iter(part)));
    let words: Vec<String> = text.chars().collect::<Vec<_>>().chunks(CHARACTERS_PER_WORD).map(word).collect();
    HeaderValue::dangerous_new_pre_encoded(name, text.to_owned(), words.join("\r\n "))
}
