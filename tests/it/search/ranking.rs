use super::{Engine, answer_to, on_both_engines, ranked};
use crate::harness::*;

on_both_engines! {
    words_are_found_however_they_are_spelled
    titles_names_and_phrases_count
    a_hit_in_a_long_text_points_at_its_part
    a_very_long_text_is_one_hit
    a_query_that_is_cut_says_so
}

fn words_are_found_however_they_are_spelled(engine: &Engine) {
    let scratch = Scratch::with(
        DOCS,
        &[
            ("docs/a.js", "function parseConfig() {}"),
            ("docs/b.py", "def parse_config(): pass"),
            ("docs/c.md", "Les cafés sont fermés. We were running."),
            ("docs/d.md", "東京の天気は晴れです。"),
            ("docs/e.md", "我们的退款政策很简单。京都"),
        ],
    );
    let mut session = engine.serve(&scratch);
    for (query, expected) in [
        ("parse config", "a.js b.py"),
        ("ParseConfig", "a.js b.py"),
        ("cafe ferme", "c.md"),
        ("Who runs?", "c.md"),
        ("東京", "d.md"),
        ("退款政策是什么", "e.md"),
        ("晴", "d.md"),
        ("\"天気は晴れ\"", "d.md"),
    ] {
        let mut uris = ranked(&mut session, query);
        uris.sort();
        assert_eq!(uris.join(" ").replace("docs:///", ""), expected, "{query}");
    }
}

fn titles_names_and_phrases_count(engine: &Engine) {
    let filler = "Some other words stand here to fill the page.\n".repeat(5);
    let scratch = Scratch::with(
        DOCS,
        &[
            ("docs/a.md", &format!("# Refunds\n\n{filler}")),
            (
                "docs/b.md",
                &format!("# Notes\n\nA refund, then a refund. Shipping, and shipping.\n{filler}"),
            ),
            ("docs/shipping.md", &filler),
            ("docs/c.md", "The tea is green."),
            ("docs/d.md", "It is\ngreen tea."),
        ],
    );
    let mut session = engine.serve(&scratch);
    assert_eq!(ranked(&mut session, "how do I get a refund?"), ["docs:///a.md", "docs:///b.md"]);
    assert_eq!(ranked(&mut session, "shipping"), ["docs:///shipping.md", "docs:///b.md"]);
    assert_eq!(ranked(&mut session, "green tea"), ["docs:///d.md", "docs:///c.md"]);
    assert_eq!(ranked(&mut session, "“tea is green”"), ["docs:///c.md"]);
}

fn a_hit_in_a_long_text_points_at_its_part(engine: &Engine) {
    let long_line = format!("{}the kettle whistles {}", "word ".repeat(9000), "word ".repeat(9000));
    let text = format!("{}the teapot is größer\n{}{long_line}", numbered(5000), numbered(5000));
    let scratch = Scratch::with(DOCS, &[("docs/long.txt", &text)]);
    let mut session = engine.serve(&scratch);
    for (word, line) in [("teapot", 5001), ("kettle", 10_002)] {
        let hit = answer_to(&mut session, &format!("search:///?q={word}"))["hits"][0].take();
        let (part, snippet) =
            (session.text(hit["uri"].as_str().unwrap()), hit["snippet"].as_str().unwrap());
        assert!(
            part.contains(word)
                && part.len() < text.len() / 2
                && snippet.contains(word)
                && snippet.len() < 300,
            "{hit}"
        );
        assert_eq!(hit["line"], line);
    }
}

fn a_very_long_text_is_one_hit(engine: &Engine) {
    let text = format!("kettle\n{}kettle and teapot\n", numbered(150_000));
    let scratch = Scratch::with(DOCS, &[("docs/sub/long.txt", &text)]);
    let mut session = engine.serve(&scratch);
    for query in ["kettle teapot", "teapot&in=docs:///sub&glob=*.txt"] {
        let hits = answer_to(&mut session, &format!("search:///?q={query}"))["hits"].take();
        assert_eq!((hits.as_array().unwrap().len(), &hits[0]["line"]), (1, &json!(150_002)));
    }
}

fn a_query_that_is_cut_says_so(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea")]);
    let words = Vec::from_iter((100..165).map(|number| number.to_string())).join("%20");
    assert_has(
        notices(&engine.serve(&scratch).read(&format!("search:///?q={words}"))),
        "first 64 words",
    );
}
