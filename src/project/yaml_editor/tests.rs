use super::*;

#[test]
fn only_what_differs_is_rewritten() {
    for (old, new) in [
        ("a: 1\r\nb: 2\nc: 3\r\nd: 4", "a: 1\r\nb: 2\nc: 5\r\nd: 4"),
        (
            "a: |\n  x\n  # text\n\n# about b\nb: 2\n",
            "a: z\n\n# about b\nb: 2\n",
        ),
        (
            "a: {é: 'it''s',   b: \"q\\\"\" , c: d} # note\n",
            "a: {é: 'it''s',   b: new , c: d} # note\n",
        ),
        (
            "a: {\n  b: x, # why\n  c: z\n}\n",
            "a: { first: v,\n  b: x, # why\n  c: w\n}\n",
        ),
        (
            "a: [\n  x, # why\n  'z'\n]\n",
            "a: [\n  x, # why\n  'z', w\n]\n",
        ),
        (
            "a:\n- x # why\n  # more\n# about b\nb: 1\n",
            "a:\n- x # why\n  # more\n- z\n# about b\nb: 1\n",
        ),
        (
            "a:\n    # about b\n    b: 1",
            "a:\n    first: 0\n    # about b\n    b: 1\n    last: 2\n",
        ),
        (
            "{\"a\": [\"x\"],\n \"b\": 1}\n",
            "{\"a\": [\"x\", z],\n \"b\": 1}\n",
        ),
        (
            "a: &kept [x]\nb: *kept\nc: 1\n",
            "a: &kept [x]\nb: *kept\nc: 2\n",
        ),
        (
            "a:\n  # about x\n  - 'x' # why\n  - w\n  - \"z\" # last\n",
            "a:\n  - first\n  # about x\n  - 'x' # why\n  - \"z\" # last\n",
        ),
        ("a:\r\n- x # why\r\n- z\r\n", "a:\r\n- w # why\r\n- z\r\n"),
        (
            "a:\n  - id: x\n\n  - id: w\n    b: [1]\n\n  - id: z\nc: 1\n",
            "a:\n  - id: x\n\n  - id: z\nc: 1\n",
        ),
        (
            "a:\n  - id: x # why\n    b: ['p',  q]\n",
            "a:\n  - id: x # why\n    b: ['p']\n    c: 1\n",
        ),
        (
            "a: [\"x, ]\", 'it''s', { b: [c] }, it's] # why\n",
            "a: [\"x, ]\", { b: [c] }, it's] # why\n",
        ),
        (
            "a: [\n  x, # why\n  w,\n  'z',\n]\n",
            "a: [\n  x, # why\n  'z',\n]\n",
        ),
        (
            "a:\n  - { b: x } # why\n",
            "a:\n  - b: | # why\n      x\n      z\n",
        ),
        ("a: {b: 'x', c: 2}\n", "a: {b: 'x', d: [e]}\n"),
        ("a: # why\n  - x\nb: 1\n", "a: [] # why\nb: 1\n"),
    ] {
        let mut editor = editor(old);
        assert_eq!(editor.update(&parse(new).unwrap()), Some(()), "{old}");
        assert_eq!(editor.file.content, new);
    }
}

fn editor(content: &str) -> YamlEditor {
    YamlEditor {
        file: Text {
            content: content.into(),
            encoding: None,
        },
        one_line_keys: &[],
    }
}

#[test]
fn any_list_can_become_any_other_in_either_style_and_keep_every_comment() {
    let words = ["a", "b, c", "it's", "é #", "*.x", "two\nlines\n"];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let mut list = |least| -> Vec<Value> {
            let item = |_| match words[random.usize(..words.len())] {
                "a" => json!({ "id": "a", "of": [random.u8(..3)] }),
                word => json!(word),
            };
            (0..least + round % 4).map(item).collect()
        };
        let old = list(1);
        let new = list(round % 3);
        let lines = old.iter().enumerate().map(|(index, item)| match round % 2 {
            0 => format!("  - {} # note {index}\n", to_flow(item)),
            _ => format!("  {}, # note {index}\n", to_flow(item)),
        });
        let lines = lines.collect::<Vec<_>>().concat();
        let text = match round % 2 {
            0 => format!("list:\n{lines}last: 1\n"),
            _ => format!("list: [\n{lines}  ]\nlast: 1\n"),
        };
        let wanted = json!({ "list": new, "last": 1 });
        let mut editor = editor(&text);
        assert_eq!(editor.update(&wanted), Some(()), "{text}{wanted}");
        let kept = editor.keep_comments(&text, |comment| Some(comment.to_owned()));
        let edited = &editor.file.content;
        assert!(kept.is_some(), "{text}{edited}");
        assert_eq!(editor.data(), Some(wanted), "{text}{edited}");
        assert_eq!(
            edited.matches("# note").count(),
            old.len(),
            "{text}{edited}"
        );
    }
}
