//! Text as people save it: UTF-8 with or without a byte order mark, or UTF-16 from PowerShell.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::base::error::{Error, Result};

/// A file's text, and how to turn it back into the very same bytes. Line endings are left as they
/// are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Text {
    pub(crate) content: String,
    /// The one that its byte order mark names. Without a mark it is UTF-8.
    pub(crate) encoding: Option<&'static Encoding>,
}

impl Text {
    /// Errors call the file `name`.
    pub(crate) fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        let text = Self::decode_lossily(bytes);
        let cause = match bytes {
            [0xff, 0xfe, 0, 0, ..] => "is UTF-32".to_owned(),
            [0, _, ..] | [_, 0, ..] => "is binary, or UTF-16 without a byte order mark".to_owned(),
            _ if text.content.as_bytes() == bytes || text.encode() == bytes => return Ok(text),
            _ if text.is_utf16() => "is not valid UTF-16".to_owned(),
            _ => {
                let line = bytes[..Encoding::utf8_valid_up_to(bytes)]
                    .split(|byte| *byte == b'\n')
                    .count();
                format!("is not UTF-8 on line {line}")
            }
        };
        Err(Error::new(format!("{name} {cause}")).help("save it as UTF-8"))
    }

    /// Like [`decode`](Self::decode), where a stray byte must not put a file out of reach. It may
    /// not encode back.
    pub(crate) fn decode_lossily(bytes: &[u8]) -> Self {
        Self {
            content: UTF_8.decode(bytes).0.into_owned(),
            encoding: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let Some(encoding) = self.encoding else {
            return self.content.clone().into_bytes();
        };
        let marked = format!("\u{feff}{}", self.content);
        if encoding == UTF_8 {
            return marked.into_bytes();
        }
        // `encoding_rs` reads UTF-16, but does not write it.
        marked
            .encode_utf16()
            .flat_map(if encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            })
            .collect()
    }

    pub(crate) fn is_utf16(&self) -> bool {
        self.encoding.is_some_and(|encoding| encoding != UTF_8)
    }

    /// `lines`, which end in LF, with the line ending that most of this text uses.
    pub(crate) fn in_own_endings(&self, lines: &str) -> String {
        let mostly_crlf =
            self.content.matches("\r\n").count() * 2 > self.content.matches('\n').count();
        if mostly_crlf {
            lines.replace('\n', "\r\n")
        } else {
            lines.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_round_trips() {
        for encoding in [
            None,
            Some(UTF_8),
            Some(UTF_16LE),
            Some(encoding_rs::UTF_16BE),
        ] {
            let text = Text {
                content: "naïve 🚀\r\n".into(),
                encoding,
            };
            assert_eq!(Text::decode(&text.encode(), "f").unwrap(), text);
        }
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        assert_eq!(
            Text::decode(b"a\ncaf\xe9\n", "f").unwrap_err().cause(),
            "f is not UTF-8 on line 2"
        );
    }

    #[test]
    fn what_would_not_be_written_back_the_same_is_refused() {
        for bytes in [
            &b"\xff\xfea\0b"[..],
            b"\xff\xfe\0\xd8a\0",
            b"\xfe\xff\xdc\0",
        ] {
            assert_eq!(
                Text::decode(bytes, "f").unwrap_err().cause(),
                "f is not valid UTF-16"
            );
        }
    }
}
