//! The decision for one file: from what is wanted, what loopgen owns and what is there, to what
//! should be there.

use loopgen_adapters::{Content, Entry};

use super::change::{Change, Conflict};
use super::owned::{Digest, Owned, hash};
use super::{entries, meaning};
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root, Text};
use crate::project::block::Document;

pub(super) struct Reconciled {
    /// Before and after are equal if there is nothing to do.
    pub(super) change: Change,
    pub(super) owned: Option<Owned>,
    pub(super) warnings: Vec<String>,
}

/// `path` is already confined. `wanted` is `None` for a file that is no longer generated.
/// `imported` is an import's change to the file, which comes first.
pub(super) fn file(
    root: &Root,
    path: &str,
    wanted: Option<&Content>,
    owned: Option<&Owned>,
    imported: Option<&Change>,
) -> Result<Reconciled> {
    let real = root.path().join(path);
    // A file that is left alone need not be read, however large it has grown.
    let left_alone = matches!(wanted, Some(Content::Once(_))) && real.is_file();
    let before = if left_alone {
        None
    } else if let Some(imported) = imported {
        imported.after.clone()
    } else {
        fs::read(&real, path)?
    };
    let mut outcome = Reconciled {
        change: Change::new(path, before.clone(), before),
        owned: None,
        warnings: Vec::new(),
    };
    match (wanted, owned) {
        (Some(Content::Once(text)), _) if !left_alone => {
            outcome.change.after = Some(text.clone().into_bytes());
            outcome.change.once = true;
        }
        (Some(Content::Once(_)), _) | (None, None) => {}
        (Some(Content::File(text)), _) => outcome.whole(Some(text), owned),
        (None, Some(Owned::File(_))) => outcome.whole(None, owned),
        (Some(Content::Block(body)), _) => outcome.block(|_| Some(body.clone()), owned)?,
        (Some(Content::Import { target, line }), _) => outcome.import(target, line, owned)?,
        (None, Some(Owned::Block { .. })) => outcome.block(|_| None, owned)?,
        (Some(Content::Entries(wanted)), _) => outcome.entries(wanted, owned)?,
        (None, Some(Owned::Entries(_))) => outcome.entries(&[], owned)?,
    }
    if let Some(imported) = imported {
        outcome.change.before.clone_from(&imported.before);
    }
    Ok(outcome)
}

impl Reconciled {
    fn whole(&mut self, wanted: Option<&str>, owned: Option<&Owned>) {
        let recorded = match owned {
            Some(Owned::File(digest)) => Some(digest),
            _ => None,
        };
        self.owned = wanted.map(|text| Owned::File(Digest::of(&self.change.path, text, recorded)));
        if self.change.before.as_deref() == wanted.map(str::as_bytes) {
            return;
        }
        let content = self
            .change
            .before
            .as_deref()
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        if self.may_change(content.as_deref(), wanted, recorded) {
            let found = Text {
                content: content.unwrap_or_default(),
                ..Text::default()
            };
            self.change.after = wanted.map(|text| found.in_own_endings(text).into_bytes());
        }
    }

    fn import(&mut self, target: &str, line: &str, owned: Option<&Owned>) -> Result<()> {
        let mut is_in_the_way = false;
        let wanted = |document: &Document<'_>| {
            let is_needed = !document.imports(target);
            is_in_the_way = is_needed && document.has_key_of(line);
            (is_needed && !is_in_the_way).then(|| format!("{}\n", line.trim_end()))
        };
        self.block(wanted, owned)?;
        if is_in_the_way {
            let path = &self.change.path;
            self.warnings.push(format!(
                "{path} has a list of its own: add {target} to it, as in `{line}`"
            ));
        }
        Ok(())
    }

    fn block(
        &mut self,
        wanted: impl FnOnce(&Document<'_>) -> Option<String>,
        owned: Option<&Owned>,
    ) -> Result<()> {
        let text = self.users_text()?;
        let path = self.change.path.clone();
        let document = Document::parse(&path, &text)?;
        let wanted = wanted(&document);
        if let Some(line) = document.open_fence.filter(|_| wanted.is_some()) {
            self.warnings.push(format!(
                "close the code fence at {path}:{line}, or agents take loopgen's block for an \
                 example"
            ));
        }
        let (recorded, was_created) = match owned {
            Some(Owned::Block { digest, created }) => (Some(digest), *created),
            _ => (None, false),
        };
        let created = was_created || self.change.before.is_none();
        if self.may_change(document.body(), wanted.as_deref(), recorded) {
            let content = document.with_body(wanted.as_deref())?;
            self.change.after =
                (!(created && content.is_empty())).then(|| with_content(&text, content).encode());
        }
        self.owned = wanted.map(|text| Owned::Block {
            digest: Digest::of(&path, &text, recorded),
            created,
        });
        Ok(())
    }

    fn entries(&mut self, wanted: &[Entry], owned: Option<&Owned>) -> Result<()> {
        let text = self.users_text()?;
        let recorded = match owned {
            Some(Owned::Entries(recorded)) => Some(recorded),
            _ => None,
        };
        let mut merged = entries::merge(
            &self.change.path,
            self.change.before.is_some().then_some(&text),
            wanted,
            recorded,
        )?;
        if let Some(content) = merged.content.clone().filter(|_| wanted.is_empty()) {
            let needed = loopgen_adapters::needed_entries(&self.change.path, &content);
            if !needed.is_empty() {
                let left = with_content(&text, content);
                merged.content =
                    entries::merge(&self.change.path, Some(&left), &needed, None)?.content;
            }
        }
        self.change.after = merged
            .content
            .map(|content| with_content(&text, content).encode());
        self.change.conflict = merged.restores_edited.then_some(Conflict::Edited);
        self.owned = merged.owned.map(Owned::Entries);
        let path = &self.change.path;
        let warning = |key| {
            format!("{path} has its own `{key}`, which stays; remove that to get the loop file's")
        };
        self.warnings.extend(merged.overridden.iter().map(warning));
        Ok(())
    }

    /// Compares the texts of loopgen's part of the file, and notes a conflict or a part that has to
    /// stay. What a formatter has made of the wanted text is as good as that text.
    fn may_change(
        &mut self,
        found: Option<&str>,
        wanted: Option<&str>,
        recorded: Option<&Digest>,
    ) -> bool {
        let path = &self.change.path;
        let is_reformatted = found.zip(wanted).is_some_and(|(found, wanted)| {
            found != wanted
                && !recorded.is_some_and(|it| it.is_of(found))
                && meaning::digest(path, found) == meaning::digest(path, wanted)
        });
        if found == wanted || is_reformatted || found.map(hash) == wanted.map(hash) {
            return false;
        }
        let is_users = found.is_some_and(|found| !recorded.is_some_and(|it| it.fits(path, found)));
        if is_users && wanted.is_none() {
            self.warnings.push(format!(
                "{path} is no longer generated, but it was edited, so it stays and is now yours"
            ));
            return false;
        }
        self.change.conflict = is_users.then_some(if recorded.is_some() {
            Conflict::Edited
        } else {
            Conflict::Foreign
        });
        true
    }

    /// The text of a file that is shared with the user.
    fn users_text(&self) -> Result<Text> {
        let path = &self.change.path;
        let text = self
            .change
            .before
            .as_deref()
            .map(|bytes| Text::decode(bytes, path))
            .transpose()?
            .unwrap_or_default();
        if text.is_utf16() {
            return Err(Error::new(format!(
                "{path} is saved as UTF-16, which agents cannot read"
            ))
            .help("save it as UTF-8"));
        }
        Ok(text)
    }
}

/// `content` in the encoding of `text`.
fn with_content(text: &Text, content: String) -> Text {
    Text {
        content,
        encoding: text.encoding,
    }
}
