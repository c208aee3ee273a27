//! Documents and media. These tests use the example shop's files; `written` generates its own.

#[cfg(target_os = "linux")]
mod isolation;
mod remarks;
mod right_to_left;
mod templates;
mod written;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::harness::*;

const GUIDE: &str = "docs:///brewing-guide.pdf";

fn shop(extra_config: &str) -> Scratch {
    let scratch = Scratch::with(&format!("{DOCS}{extra_config}"), &[]);
    for name in ["brewing-guide.pdf", "stock.xlsx", "logo.png"] {
        scratch.write(
            &format!("docs/{name}"),
            std::fs::read(repository().join("examples/shop/assets").join(name)).unwrap(),
        );
    }
    scratch
}

fn tool_read(session: &mut Session, uri: &str) -> Value {
    session.call("tools/call", json!({ "name": "read", "arguments": { "uri": uri } }))["content"]
        .take()
}

#[test]
fn a_plain_read_gives_the_original_and_names_the_view() {
    let scratch = shop("");
    let contents = scratch.serve().read(GUIDE);
    assert_eq!(
        STANDARD.decode(contents[0]["blob"].as_str().unwrap()).unwrap(),
        std::fs::read(scratch.path("docs/brewing-guide.pdf")).unwrap()
    );
    assert_has(notices(&contents), "as=text");
}

#[test]
fn a_document_is_narrowed_by_page_and_by_section() {
    let scratch = shop(
        "[[resources]]\nuri = 'guide://'\nfrom = 'docs:///brewing-guide.pdf?as=text'\n[limits]\nread = 200",
    );
    let mut session = scratch.serve();
    let mut whole = |uri: &str| session.parts(uri).concat();
    let pages = [whole(&format!("{GUIDE}?pages=1")), whole("guide://?pages=2-9")];
    assert_eq!(pages.concat(), whole(&format!("{GUIDE}?as=text")));
    assert_has(&pages[0], "|Sencha|70|2|");
    assert!(pages[1].starts_with("<!-- page 2 -->") && pages[1].contains("airtight"));

    let outline = whole("guide://?as=outline");
    let line = outline.lines().find(|line| line.contains("- Times (page 1")).expect(&outline);
    let section = whole(line.rsplit(' ').next().unwrap());
    assert!(
        section.contains("Sencha")
            && !section.contains("soft water")
            && !section.contains("page 2"),
        "{section}"
    );
    assert_eq!(session.json(&format!("{GUIDE}?as=meta"))["pages"], 2);
    assert_has(session.refusal(&format!("{GUIDE}?pages=3")), "the last page is 2");
    assert_has(session.refusal(&format!("{GUIDE}?section=Timez")), "did you mean `Times`");
    assert_has(session.refusal(&format!("{GUIDE}?grep=tea")), "as=text");
}

#[test]
fn markdown_has_sections_too() {
    let text = "# A\n## Notes\none\n```\n# no heading\n```\n# B\nNotes\n---\ntwo\n";
    let scratch = Scratch::with(DOCS, &[("docs/a.md", text)]);
    let mut session = scratch.serve();
    assert_eq!(session.text("docs:///a.md?as=text"), text);
    assert_eq!(
        session.text("docs:///a.md?section=Notes"),
        "## Notes\none\n```\n# no heading\n```\n"
    );
    assert_eq!(session.text("docs:///a.md?section=Notes (2)"), "Notes\n---\ntwo\n");
    assert_eq!(session.text("docs:///a.md?as=outline").lines().count(), 4);
    assert_has(session.refusal("docs:///a.md?pages=1"), "use `section`");
}

#[test]
fn converted_text_is_masked_and_follows_its_file() {
    let token = ["ghp_", &"a1B2c3".repeat(6)].concat();
    let scratch = Scratch::with(
        DOCS,
        &[("docs/a.html", &format!("<h1>Key {token}</h1><p>{}</p>", token.replace('_', "&#95;")))],
    );
    let mut session = scratch.serve();
    for view in ["text", "outline", "meta"] {
        assert_lacks(session.read(&format!("docs:///a.html?as={view}")).to_string(), "a1B2c3");
    }
    session.subscribe(&["docs:///a.html?as=text"]);
    scratch.write("docs/a.html", "<nav>Home</nav><p>New</p>");
    session.follow("docs:///a.html?as=text", Some("New\n"));
}

#[test]
fn the_read_tool_converts_documents_unasked_even_in_a_bundle() {
    let scratch = shop("[[resources]]\nuri = 'all://'\nfrom = ['docs:///*.pdf', 'docs:///*.xlsx']");
    let mut session = scratch.serve();
    assert_has(
        tool_read(&mut session, &format!("{GUIDE}?grep=airtight"))[0]["text"].to_string(),
        "airtight",
    );
    for text in
        [tool_read(&mut session, "all://")[0]["text"].to_string(), session.text("all://?as=text")]
    {
        assert!(
            text.contains("airtight")
                && text.contains("| SEN-100 | Sencha | 40 | €8.50 | 15 Jan 2024 |"),
            "{text}"
        );
    }
}

#[test]
fn the_read_tool_scales_an_image_down_to_fit() {
    let scratch = shop("");
    let mut seed = 1u32;
    let noise = image::GrayImage::from_fn(1100, 700, |_, _| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        [(seed >> 24) as u8].into()
    });
    noise.save(scratch.path("docs/noise.png")).unwrap();
    image::GrayImage::new(9000, 90).save(scratch.path("docs/strip.png")).unwrap();
    let mut session = scratch.serve();
    assert_eq!(session.json("docs:///noise.png?as=meta")["width"], 1100);
    assert_eq!(tool_read(&mut session, "docs:///logo.png").as_array().unwrap().len(), 1);

    let content = tool_read(&mut session, "docs:///noise.png");
    let bytes = STANDARD.decode(content[0]["data"].as_str().unwrap()).unwrap();
    assert!(bytes.len() <= 700 * 1024 && image::load_from_memory(&bytes).is_ok());
    assert_has(content[1]["text"].to_string(), "1100x700");
    assert_has(
        tool_read(&mut session, "docs:///strip.png")[1]["text"].to_string(),
        "scaled down from 9000x90 to 2000x20",
    );
}

#[test]
fn the_library_converts_in_process_or_with_a_program() {
    let scratch = shop("");
    let server = || {
        resourcery::Server::new("test").source("docs", resourcery::Files::new(scratch.path("docs")))
    };
    let connect = |server| Session::http(&crate::library::listen(server), MODERN);
    let page = format!("{GUIDE}?pages=2");
    assert_has(connect(server()).text(&page), "airtight");
    assert_has(
        connect(server().converter(env!("CARGO_BIN_EXE_resourcery"))).text(&page),
        "airtight",
    );
    assert_has(
        connect(server().converter(scratch.path("none"))).refusal(&page),
        "could not be started",
    );
}
