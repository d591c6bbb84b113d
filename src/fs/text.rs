//! Text as people save it: UTF-8 with or without a byte order mark, or UTF-16 from PowerShell.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    Utf16Little,
    Utf16Big,
}

/// A file's text, and how to turn it back into the very same bytes. Line endings are left as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Text {
    pub(crate) content: String,
    pub(crate) encoding: Encoding,
}

impl Text {
    /// Errors call the file `name`.
    pub(crate) fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        let (encoding, content) = match bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] => (Encoding::Utf8WithMark, utf8(rest)),
            [0xff, 0xfe, 0, 0, ..] => (Encoding::Utf8, Err("is UTF-32".into())),
            [0xff, 0xfe, rest @ ..] => (Encoding::Utf16Little, utf16(rest, u16::from_le_bytes)),
            [0xfe, 0xff, rest @ ..] => (Encoding::Utf16Big, utf16(rest, u16::from_be_bytes)),
            [0, _, ..] | [_, 0, ..] => (Encoding::Utf8, Err("is binary, or UTF-16 without a byte order mark".into())),
            _ => (Encoding::Utf8, utf8(bytes)),
        };
        let content = content.map_err(|cause| Error::new(format!("{name} {cause}")).help("save it as UTF-8"))?;
        Ok(Self { content, encoding })
    }

    /// Like [`decode`](Self::decode), where a stray byte must not put a file out of reach. It may not encode back.
    pub(crate) fn decode_lossily(bytes: &[u8]) -> Self {
        Self::decode(bytes, "")
            .unwrap_or_else(|_| Self { content: String::from_utf8_lossy(bytes).into(), ..Self::default() })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(self.content.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => self.content.clone().into_bytes(),
            Encoding::Utf8WithMark => format!("\u{feff}{}", self.content).into_bytes(),
            Encoding::Utf16Little => units().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => units().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// `lines`, which end in LF, with the line ending that most of this text uses.
    pub(crate) fn in_own_endings(&self, lines: &str) -> String {
        let mostly_crlf = self.content.matches("\r\n").count() * 2 > self.content.matches('\n').count();
        if mostly_crlf { lines.replace('\n', "\r\n") } else { lines.to_owned() }
    }
}

fn utf8(bytes: &[u8]) -> Result<String, String> {
    std::str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("is not UTF-8 on line {line}")
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok();
    text.filter(|_| rest.is_empty()).ok_or_else(|| "is not valid UTF-16".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_round_trips() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Little, Encoding::Utf16Big] {
            let text = Text { content: "naïve 🚀\r\n".into(), encoding };
            assert_eq!(Text::decode(&text.encode(), "f").unwrap(), text);
        }
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        assert_eq!(Text::decode(b"a\ncaf\xe9\n", "f").unwrap_err().cause(), "f is not UTF-8 on line 2");
    }
}
