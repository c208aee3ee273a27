//! Loading `resourcery.toml`.

use crate::harness::*;

const GREETING: &str = "[[resources]]\nuri = 'x://a'\ntext = 'Grüße'\n";

#[test]
fn a_config_saved_on_windows_works() {
    let marked = format!("\u{feff}{}", GREETING.replace('\n', "\r\n"));
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), wide] {
        let scratch = Scratch::new();
        scratch.write("resourcery.toml", bytes);
        assert_eq!(scratch.run(&["read", "x://a"]).ok(), "Grüße");
    }
}

#[test]
fn paths_are_relative_to_the_config() {
    let scratch =
        Scratch::with("", &[("sub/shop.toml", DOCS), ("sub/docs/a", "inner"), ("docs/a", "outer")]);
    assert_eq!(scratch.run(&["read", "docs:///a", "--config", "sub/shop.toml"]).ok(), "inner");
}

#[test]
fn a_mistake_is_refused_with_its_line_and_what_to_do() {
    let resource = |keys: &str| format!("[[resources]]\nuri = 'x://{{id}}'\n{keys}");
    let source = |keys: &str| format!("{DOCS}{keys}");
    for (config, expected) in [
        ("\n[sever]".to_owned(), ":2: unknown key `sever`; did you mean `server`?"),
        ("[server]\nnmae = 'x'".into(), ":2: unknown key `nmae`; did you mean `name`?"),
        ("[server]\nname = ".into(), ":2: this is not valid TOML"),
        ("[server]\norigins = ['example.com']".into(), ":2: `example.com` is not an origin"),
        (
            "[server]\nhosts = ['https://example.com']".into(),
            ":2: `https://example.com` is not a host",
        ),
        ("[limits]\n\nread = 'lots'".into(), r#":3: `read`: "lots" is not a size"#),
        ("[limits]\nread = 0".into(), ":2: the limit `read` must be at least 16"),
        ("[limits]\ntimeout = 30".into(), ":2: `timeout`: 30 is not a duration"),
        ("[limits]\nlisted = -1".into(), ":2: `listed`: -1 is neither"),
        (
            "[resources]\nuri = 'x://a'".into(),
            ":1: write each of these under its own [[resources]]",
        ),
        ("[[sources]]\nkind = 'files'".into(), ":1: expected a table here, under [sources.NAME]"),
        ("[sources.a]\npath = '.'".into(), ":1: the key `kind` is missing"),
        ("[sources.a]\nkind = 'file'".into(), ":2: unknown kind `file`; did you mean `files`?"),
        ("\n[sources.a]\nkind = 'files'".into(), ":2: the key `path` is missing"),
        (
            "[sources.a]\nkind = 'files'\npath = \"C:\\Users\"".into(),
            "for a Windows path, use single quotes",
        ),
        (
            "[sources.a]\nkind = 'files'\npath = \"docs\\notes\"".into(),
            ":3: the path \"docs\\notes\" has a control",
        ),
        (
            "[sources.my_docs]\nkind = 'files'\npath = '.'".into(),
            ":1: `my_docs` cannot be a URI scheme",
        ),
        (source("exlude = []"), ":4: unknown key `exlude`; did you mean `exclude`?"),
        (source("mout = ''"), ":4: unknown key `mout`; did you mean `mount`?"),
        (source("include = ['[a']"), ":4: `include` has a bad pattern"),
        (source("encoding = 'ansi'"), ":4: `encoding`: unknown encoding `ansi`"),
        (
            source("[sources.b]\nkind = 'files'\npath = '.'\nmount = 'DOCS://'"),
            ":7: the source `b` at docs:/// cannot be told apart",
        ),
        (
            resource(""),
            ":2: x://{id} needs exactly one of text, json, file, from, sql, and has none",
        ),
        (resource("text = ''\nfile = 'a'"), ":4: x://{id} needs exactly one"),
        (
            resource("text = ''\nmimeType = ''"),
            ":4: unknown key `mimeType`; did you mean `mime_type`?",
        ),
        (resource("text = ''\npriority = 2"), ":4: x://{id}: `priority` must be from 0 to 1"),
        (
            resource("text = ''\naudience = ['users']"),
            ":4: `audience`: unknown value `users`; did you mean `user`?",
        ),
        (resource("text = ''\nreveal = 'a'"), ":4: `reveal` applies only beside `file`"),
        (resource("json = '{broken'"), ":3: `json` is a string, so it must hold JSON"),
        (
            resource("file = '{idd}.md'"),
            ":3: x://{id}: the URI has no variable `idd`; did you mean `id`?",
        ),
        (resource("file = 'a/{id.md'"), ":3: in `{id.md`, a `{` is never closed"),
        (resource("from = 'README.md'"), ":3: `README.md` is not a URI"),
        (resource("text = ''\nparams.id.pattern = 'a)(b'"), ":4: `pattern` is not valid"),
        (
            resource("text = ''\nparams.id.typ = 'integer'"),
            ":4: unknown key `typ`; did you mean `type`?",
        ),
        (
            resource("text = ''\nparams.id = { type = 'integer', default = 'x' }"),
            ":4: x://{id}: the default breaks",
        ),
        (
            resource("text = ''\nlist = { from = 'x://a', select = 'items' }"),
            ":4: `select` is not a JSONPath",
        ),
        (
            resource("text = ''\n[[resources]]\nuri = 'x:///{other}/'\ntext = ''"),
            ":5: x:///{other}/ cannot be told apart from x://{id} (line 2)",
        ),
        (
            "[[resources]]\nuri = 'x://{a,b}'\ntext = ''".into(),
            ":2: in `x://{a,b}`, {a,b} cannot be matched",
        ),
        (resource("from = 'x://{id}'"), ":3: a cycle of aliases: x://{id} -> x://{id}"),
        (
            resource(
                "from = 'y://{id}'\n[[resources]]\nuri = 'y://{n}'\nfrom = ['z://a', 'x://1']",
            ),
            ":3: a cycle of aliases: x://{id} -> y://{n} -> x://{id}",
        ),
    ] {
        let run = Scratch::with(&config, &[]).run(&["serve"]);
        assert_eq!((run.code, run.out.as_str()), (1, ""), "{config}");
        assert_has(&run.err, "error: resourcery.toml:");
        assert_has(&run.err, expected);
    }
}

#[test]
fn text_in_another_encoding_is_refused_rather_than_garbled() {
    let scratch = Scratch::new();
    scratch.write("resourcery.toml", b"[server]\nname = 'caf\xe9'");
    assert_has(scratch.run(&["serve"]).err, "resourcery.toml:2: this line is not valid UTF-8");
}

#[test]
fn settings_come_from_the_environment_then_the_env_file_then_the_default() {
    let config =
        "server = { env_file = 'vars', name = '${R_FILE}' }\nlimits.listed = '${R_NONE:-7}'
        resources = [{ uri = 'x://a', text = '${R_BOTH} ${R_FILE} ${R_NONE:-default}' }]";
    let scratch = Scratch::with(
        config,
        &[(
            "vars",
            "\u{feff}R_BOTH=file\r\n\r\n# comment\r\nR_A=a\r\nexport R_FILE=\"${R_A} b\"\r\n",
        )],
    );
    let mut command = scratch.command(&["serve"]);
    command.env("R_BOTH", "process");
    let mut session = Session::stdio(command, "2025-11-25");
    assert_eq!(session.text("x://a"), "process a b default");
    assert_eq!(session.greeting["serverInfo"]["name"], "a b");
}

#[test]
fn a_bad_env_file_is_not_quoted() {
    let scratch =
        Scratch::with("server.env_file = 'vars'", &[("vars", "A=1\nPASSWORD=\"hunter\" two\n")]);
    let error = scratch.run(&["serve"]).err;
    assert_has(&error, "vars:2: expected NAME=value");
    assert_lacks(&error, "hunter");
}

#[test]
fn an_unset_variable_disables_only_what_needs_it() {
    let config = format!(
        "{DOCS}[sources.other]\nkind = 'files'\npath = '${{R_UNSET}}'\n[[resources]]\nuri = 'x://a'\ntext = '${{R_UNSET}}'"
    );
    let scratch = Scratch::with(&config, &[("docs/a", "a")]);
    let mut session = scratch.serve();
    assert_eq!(session.uris(), ["docs:///", "docs:///a"]);
    assert_has(session.refusal("other:///a"), "other is disabled: the variable R_UNSET is not set");
    assert_has(session.finish(), "warning: resourcery.toml:6: other is disabled");
    assert_eq!(scratch.run(&["check"]).code, 1);
}

#[test]
fn a_config_given_as_a_target_or_with_too_long_a_number_is_refused() {
    let scratch =
        Scratch::with("resources = [{ uri = 'x://a', json = '[12345678901234567890123]' }]", &[]);
    assert_has(scratch.run(&["serve", "resourcery.toml"]).err, "write --config resourcery.toml");
    assert_has(scratch.run(&["serve"]).err, "put that number in quotes");
}
