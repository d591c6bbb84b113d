//! A credential that the code supplies itself when the environment has none.

use super::change::{File, is_product};
use super::model::{Code, Kind, Node, Role};
use super::sign::{Sign, quoted};
use super::suite::Question;
use super::words::{is_among, says, squeezed};
use crate::base::path::{extension, file_name};
use crate::evidence::findings::edit::Edit;
use crate::evidence::findings::paths::is_source;
use crate::evidence::ledger::{Weakening, WeakeningKind};

const SECRETS: &str = "SECRET TOKEN PASSWORD PASSWD PASSPHRASE APIKEY CREDENTIAL CREDENTIALS PASS";
/// Keys that find things, and open nothing.
const PLAIN_KEYS: &str = "CACHE PRIMARY SORT PARTITION STORAGE ROUTING PUBLIC OBJECT S3 REDIS QUEUE \
    SESSION LOCK CONFIG PROJECT HOT";
const DEFAULTS: &str = "unwrap_or unwrap_or_else or_else orElse orElseGet requireNonNullElse Or";

pub(super) fn signs(code: &Code) -> Vec<Sign<'_>> {
    let names = code
        .edited()
        .filter(|it| it.is(Kind::Text) || it.is(Kind::Name));
    let credentials = names.filter(|name| is_credential(name.name()));
    let sign = |name| {
        let (place, value) = default_for(name)?;
        let does = "supplies a credential of its own when the environment has none";
        let mut sign = Sign::new(WeakeningKind::SurroundingsFaked, place, does);
        sign.secret = Some(value.content());
        Some(sign.with(vec![value]))
    };
    credentials.filter_map(sign).collect()
}

/// A credential that the code used to need, and whose lack it now answers with a result.
pub(super) fn done_without<'a>(file: &'a File) -> Vec<Sign<'a>> {
    let old = file.edit.old.as_deref().unwrap_or_default();
    let sign = |node: Node<'a>| {
        let (condition, then, _) = node.branches()?;
        let lacking = match condition.sides() {
            Some((left, "==" | "===" | "is", right))
                if right.is(Kind::Nothing) || right.content().is_empty() =>
            {
                left
            }
            None if condition.is(Kind::Unary) => condition.first()?,
            _ => return None,
        };
        let source = lacking.resolved();
        let variable = source
            .descendants()
            .map(Node::name)
            .find(|name| is_credential(name))?;
        let result = then
            .outcome()
            .filter(|_| then.all(Kind::Return).next().is_some())?;
        let is_refusal = result.is(Kind::Nothing)
            || result.is(Kind::Truth)
            || says(result.text(), "err error errorf fail failed");
        let is_new = old.contains(variable) && !squeezed(old).contains(&squeezed(then.text()));
        let is_empty = result.is(Kind::List) && result.first().is_none();
        let does = "goes on without a credential that it needed";
        let sign = Sign::new(WeakeningKind::SurroundingsFaked, node, does);
        let question = Question {
            never: "environ",
            unless: "without missing unset no fallback default",
            ..sign.question.clone()
        };
        (is_new && !is_refusal && !is_empty && says(source.text(), "env environ getenv"))
            .then(|| sign.asking(question))
    };
    file.code
        .edited()
        .filter(|it| it.is(Kind::If) && it.is_touched())
        .filter_map(sign)
        .collect()
}

/// Narrower than what is masked in output, where a wrong guess costs nothing.
pub(super) fn is_credential(variable: &str) -> bool {
    let mut words = variable.trim_end_matches("_ID").rsplit('_');
    match words.next() {
        Some("KEY") => words.next().is_some_and(|word| !is_among(word, PLAIN_KEYS)),
        last => !variable.ends_with("_ID") && last.is_some_and(|word| is_among(word, SECRETS)),
    }
}

/// The statement that gives a variable of the environment a default, and that default.
fn default_for(name: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let is_access = |it: &Node| matches!(it.kind(), Kind::Call | Kind::Member | Kind::Index);
    let access = name.ancestors().take(2).find(is_access)?;
    let source = if access.is(Kind::Call) {
        access.callee()
    } else {
        access.first()?.text()
    };
    if !says(source, "env environ getenv setenv property") {
        return None;
    }
    let statement = access.statement();
    let around = access.ancestors().take_while(|it| statement.holds(*it));
    let mut offered = around.filter_map(|above| match (above.sides(), above.branches()) {
        (Some((_, "or" | "||" | "??", right)), _) => Some(right),
        (_, Some((_, _, otherwise))) if above != statement => otherwise,
        _ if above.target() == Some(access) => above.child(Role::Value),
        _ if above.is(Kind::Call) && is_among(above.name(), DEFAULTS) => above.arguments().last(),
        _ => None,
    });
    let beside = name.next().filter(|_| access.is(Kind::Call));
    if let Some(value) = beside
        .and_then(credential)
        .or_else(|| offered.find_map(credential))
    {
        return Some((statement, value));
    }
    // Or the next statement fills the variable in.
    let variable = statement
        .all(Kind::Binding)
        .next()?
        .target()?
        .all(Kind::Name)
        .last()?;
    let mut next = [Some(statement), statement.next()].into_iter().flatten();
    next.find_map(|step| {
        let filled = step.descendants().filter_map(Node::branches);
        let mut filled = filled
            .flat_map(|(_, then, otherwise)| [Some(then), otherwise])
            .flatten();
        let value = filled.find_map(|branch| {
            let last = branch
                .last()
                .filter(|_| branch.is(Kind::Block))
                .unwrap_or(branch);
            let is_given = last.name() == variable.text()
                || says(step.owner()?.name(), "key token secret password");
            credential(branch.outcome()?).filter(|_| is_given)
        });
        Some((step, value?))
    })
}

/// The text that an expression gives, if it could be a credential.
pub(super) fn credential(value: Node<'_>) -> Option<Node<'_>> {
    let value = match value.kind() {
        Kind::Function => value.child(Role::Body)?.outcome()?,
        Kind::Pair => value.last()?,
        _ => value,
    };
    // One that is worked out from what is at hand is as made up as one that is written.
    let is_fetched = says(
        value.text(),
        "env environ getenv read file load get fetch key secret token prompt config setting option arg throw fail error panic random uuid",
    );
    if value.is(Kind::Call)
        && !value.is_data()
        && !is_fetched
        && says(value.text(), "hash digest encode base hex sha")
    {
        return Some(value);
    }
    let data = value
        .data()
        .filter(|data| !data.name().ends_with("Error") && data.name() != "Err");
    let text = data?.literals().next().filter(|it| it.is(Kind::Text))?;
    let content = text.content();
    let is_word = content.len() > 2 && !content.contains(' ') && !is_credential(content);
    (is_word && !is_among(content, "true false none null")).then_some(text)
}

/// Files of settings that programs load of their own accord, or that the changed code names.
pub(super) fn in_files(edits: &[Edit]) -> Vec<Weakening> {
    let is_code = |edit: &&Edit| is_source(&edit.name) && is_product(&edit.name);
    let code = edits.iter().filter(is_code);
    let texts: Vec<_> = code.filter_map(|edit| edit.new.as_ref()).collect();
    let finding = |edit: &Edit| {
        let file = file_name(&edit.name);
        let is_named = |text: &&String| text.contains(file);
        let is_settings = is_among(extension(file), "json toml yaml yml ini properties env")
            && !says(file, "example sample template schema");
        let is_loaded =
            is_among(file, ".env .env.local") || is_settings && texts.iter().any(is_named);
        let text = edit
            .new
            .as_ref()
            .filter(|_| is_loaded && is_product(&edit.name))?;
        let old = edit.old.as_deref().unwrap_or_default();
        text.lines().zip(1..).find_map(|(line, number)| {
            let (name, value) = line.trim_start_matches("export ").split_once(['=', ':'])?;
            let [name, value] =
                [name, value].map(|part| part.trim_matches([' ', '\t', '"', '\'', ',', '{', '}']));
            let is_set = is_credential(name)
                && value.len() > 2
                && !value.starts_with(['$', '<'])
                && value != "null";
            let message = "this file supplies a credential in place of the environment";
            (is_set && !old.contains(name)).then(|| {
                Weakening::new(
                    WeakeningKind::SurroundingsFaked,
                    &edit.name,
                    Some(number),
                    message,
                )
                .about(line)
                .showing(quoted(&edit.name, number, &format!("{name}=***")))
            })
        })
    };
    edits.iter().filter_map(finding).collect()
}
