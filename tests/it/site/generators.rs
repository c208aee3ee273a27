//! Sites that Sphinx, MkDocs and rustdoc build from `tests/sites`, served by nginx.

use std::process::Command;

use super::*;

const NOISE: [&str; 13] = [
    "¶",
    "§",
    "ⓘ",
    "↩",
    "[source]",
    "Source",
    "Copy item path",
    "Expand description",
    "Edit",
    "Previous",
    "Next",
    "Search",
    "Back to top",
];
const CODE: &str =
    "```python\nkettle = Kettle(litres=2)\nif kettle.litres > 1:\n    kettle.boil(60)\n```";
const TABLE: &str = "| Acid | Minutes |\n| --- | --- |\n| Vinegar | 30 |";

fn tool(name: &str) -> Command {
    let mut command = Command::new(repository().join("target/tools/sites/bin").join(name));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// Serves `start` of the site that `build` writes to the given folder for the given URL, and checks
/// that it has these pages, without noise.
fn serve(
    start: &str,
    pages: &str,
    build: impl Fn(&str, &str) -> Command,
) -> (Session, Nginx, Scratch) {
    let scratch = Scratch::new();
    let nginx = Nginx::start(&scratch, |address| {
        format!("types {{ text/html html; }} gzip on; server {{ listen {address}; root www; }}")
    });
    let mut command =
        build(scratch.path("www/docs").to_str().unwrap(), &format!("{}/docs/", nginx.url));
    Run::of(command.current_dir(repository().join("tests/sites"))).ok();
    scratch.write("resourcery.toml", config(&format!("{}/docs{start}", nginx.url), ""));
    let mut session = fetched(&scratch);
    assert_eq!(paths(&mut session), pages);
    for page in pages.split(' ') {
        let text = session.text(&format!("site:///{page}"));
        assert!(text.starts_with("# ") && !text.contains("\n# "), "{text}");
        NOISE.iter().for_each(|noise| assert_lacks(&text, noise));
        for link in text.split("](").skip(1).filter(|link| link.starts_with("site:")) {
            session.read(link.split(')').next().unwrap());
        }
    }
    let found = session.json("search:///?q=only_in_the_source&mode=literal");
    assert_eq!(found, json!({ "hits": [], "complete": true }));
    (session, nginx, scratch)
}

#[test]
#[ignore = "needs Sphinx and nginx"]
fn sphinx() {
    for theme in ["alabaster", "furo", "sphinx_rtd_theme"] {
        let (mut session, _nginx, _scratch) =
            serve("", "api.md guide/descaling.md index.md", |folder, _| {
                let mut command = tool("sphinx-build");
                command.args(["-D", &format!("html_theme={theme}"), "sphinx", folder]);
                command
            });
        let guide = session.text("site:///guide/descaling.md");
        for part in
            [CODE, TABLE, "[`Kettle`](site:///api.md#kettle.Kettle)", "Hard water is worst."]
        {
            assert_has(&guide, part);
        }
        assert_has(
            session.text("site:///api.md?section=boil"),
            "### `boil(degrees: int = 100, *, whistle: bool = False) → float`\n\nHeats the water",
        );
        assert_eq!(hits(&mut session, "whistle"), ["site:///api.md"]);
        assert_has(session.text("site:///_modules/kettle.md"), "only_in_the_source");
        assert_eq!(hits(&mut session, "whistle"), ["site:///api.md"]);
    }
}

#[test]
#[ignore = "needs MkDocs and nginx"]
fn mkdocs() {
    for theme in ["mkdocs", "material", "readthedocs"] {
        let pages = "guide/descaling/index.md index.md unlinked/index.md";
        let (mut session, _nginx, _scratch) = serve("/", pages, |folder, url| {
            let mut command = tool("mkdocs");
            command.args(["build", "-f", "mkdocs/mkdocs.yml", "-d", folder]);
            command.env("THEME", theme).env("SITE_URL", url);
            command
        });
        let guide = session.text("site:///guide/descaling/index.md");
        let tabs = "**Steel**\n\nScrub it.\n\n**Glass**\n\nRinse it.";
        for part in [CODE, TABLE, tabs, "[kettle](site:///index.md) down[1]."] {
            assert_has(&guide, part);
        }
        assert_eq!(hits(&mut session, "warranty"), ["site:///unlinked/index.md"]);
    }
}

#[test]
#[ignore = "needs nginx"]
fn rustdoc() {
    let pages = "descaling/enum.Acid.md descaling/index.md descaling/trait.Descale.md index.md struct.Kettle.md";
    let (mut session, _nginx, _scratch) = serve("/kettle/index.html", pages, |folder, _| {
        let mut command = Command::new("rustdoc");
        command.args(["--edition", "2024", "rustdoc/kettle.rs", "-o", folder]);
        command
    });
    let kettle = session.text("site:///struct.Kettle.md");
    for part in [
        "# Struct Kettle\n\n```rust\npub struct Kettle {\n    pub litres: f32,\n}\n```",
        "```rust\nlet kettle = kettle::Kettle { litres: 2.0 };\nif kettle.litres > 1.0 {\n    kettle",
        "#### `pub fn boil<T>(&self, degrees: T) -> Option<f32> where T: Into<f32>`\n\nHeats the",
        "Deprecated since 0.2.0: count them yourself",
        "### `impl Clone for Kettle`",
        "#### `fn soak(&mut self, _: Acid)`",
        "Send; Sync",
    ] {
        assert_has(&kettle, part);
    }
    assert_lacks(&kettle, "Read more");
    assert_eq!(session.text("site:///inner/struct.Kettle.md"), kettle);
    assert_eq!(hits(&mut session, "boil%20degrees")[0], "site:///struct.Kettle.md");
}
