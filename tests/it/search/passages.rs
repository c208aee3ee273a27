//! What a ranked hit shows, and the tool's text.

use super::{Engine, answer_to, on_both_engines, ranked, tool_text};
use crate::harness::*;

on_both_engines! {
    a_hit_is_a_definition_a_section_or_a_table_and_its_uri_reads_just_that
    a_hit_in_a_pdf_names_its_page
    definitions_outrank_mentions_and_tests_sink_unless_asked_for
    folders_count_and_several_good_passages_lift_their_file
    the_tool_gives_passages_in_6_kib_and_later_pages_keep_that_form
}

const CART: &str = "import os\n\n\nclass Cart:\n    \"\"\"A basket.\"\"\"\n\n    def add(self, item):\n        self.items.append(item)\n\n    # Applies the discount.\n    def total(self):\n        return sum(self.items) * 0.9\n\n\ndef empty():\n    return Cart()\n";
const GUIDE: &str = "# Guide\n\nWelcome.\n\n## Refunds\n\nWe refund within 30 days.\nAsk by mail.\n\n## Prices\n\n| Tea | Price |\n|---|---|\n| Sencha | 4 |\n| Assam | 3 |\n";

fn a_hit_is_a_definition_a_section_or_a_table_and_its_uri_reads_just_that(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[("docs/cart.py", CART), ("docs/guide.md", GUIDE)]);
    scratch.write(
        "docs/windows.md",
        format!("\u{feff}{}", GUIDE.replace("refund", "repay").replace('\n', "\r\n")),
    );
    let mut session = engine.serve(&scratch);
    for (query, uri, section) in [
        ("where is the discount applied", "cart.py?lines=10-12", "Cart.total"),
        ("Cart", "cart.py?lines=4-12", "Cart"),
        ("when do we refund&glob=guide.md", "guide.md?lines=5-8", "Refunds"),
        ("assam&glob=guide.md", "guide.md?lines=10-15", "Prices"),
        ("repay", "windows.md?lines=5-8", "Refunds"),
    ] {
        let hit = answer_to(&mut session, &format!("search:///?q={query}"))["hits"][0].take();
        assert_eq!(
            (&hit["uri"], &hit["section"]),
            (&json!(format!("docs:///{uri}")), &json!(section))
        );
        assert_eq!(hit["text"], session.text(&format!("docs:///{uri}")).trim_end(), "{query}");
    }
}

fn a_hit_in_a_pdf_names_its_page(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[]);
    let guide = std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap();
    scratch.write("docs/guide.pdf", guide);
    let mut session = engine.serve(&scratch);
    let hit = answer_to(&mut session, "search:///?q=airtight")["hits"][0].take();
    assert_has(session.text(&format!("docs:///guide.pdf?pages={}", hit["page"])), "airtight");
    assert_eq!(hit["text"], session.text(hit["uri"].as_str().unwrap()).trim_end());
    assert_has(
        tool_text(&mut session, json!({ "query": "airtight" })),
        &format!("(page {})", hit["page"]),
    );
}

fn definitions_outrank_mentions_and_tests_sink_unless_asked_for(engine: &Engine) {
    let uses =
        "def test_total():\n    assert cart_total(1) == cart_total(1) + cart_total(0)\n".repeat(5);
    let definition = "def cart_total(items):\n    return sum(items)\n";
    let scratch = Scratch::with(
        DOCS,
        &[
            ("docs/shop/money.py", definition),
            ("docs/tests/test_money.py", &uses),
            ("docs/vendor/money.py", definition),
            ("docs/cart_total.md", "# cart_total\n\nCall cart_total for the cart total.\n"),
        ],
    );
    let mut session = engine.serve(&scratch);
    for (query, first) in [
        ("cart_total", "docs:///shop/money.py"),
        ("where is cartTotal defined?", "docs:///shop/money.py"),
        ("sum of items", "docs:///shop/money.py"),
        ("tests for the total", "docs:///tests/test_money.py"),
        ("vendored sum of items", "docs:///vendor/money.py"),
    ] {
        assert_eq!(ranked(&mut session, query)[0], first, "{query}");
    }
}

fn folders_count_and_several_good_passages_lift_their_file(engine: &Engine) {
    let filler = format!("## Other\n\n{}\n\n", "Nothing of note is here. ".repeat(40)).repeat(7);
    let part = |words: &str| format!("## Part\n\n{words}\n\n{filler}");
    let scratch = Scratch::with(
        DOCS,
        &[
            ("docs/a.md", &[part("kettle"), part("nothing")].concat()),
            ("docs/b.md", &[part("kettle"), part("descale")].concat()),
            ("docs/c.md", &[part("nothing"), part("descale")].concat()),
            ("docs/billing/rules.md", "Rounding is upwards."),
            ("docs/shipping/rules.md", "Rounding is upwards."),
        ],
    );
    let mut session = engine.serve(&scratch);
    assert_eq!(ranked(&mut session, "descale kettle")[0], "docs:///b.md");
    for folder in ["billing", "shipping"] {
        assert_eq!(
            ranked(&mut session, &format!("{folder} rounding"))[0],
            format!("docs:///{folder}/rules.md")
        );
    }
}

fn the_tool_gives_passages_in_6_kib_and_later_pages_keep_that_form(engine: &Engine) {
    let scratch = Scratch::with(DOCS, &[]);
    let steps =
        String::from_iter((0..40).map(|step| format!("    pour_the_water_slowly(cup, {step})\n")));
    (0..25).for_each(|number| {
        scratch.write(&format!("docs/{number}.py"), format!("def brew():\n{steps}"))
    });
    let mut session = engine.serve(&scratch);
    ranked(&mut session, "brew");
    for (mode, total) in [("ranked", 25), ("symbol", 25), ("literal", 25)] {
        let mut text = tool_text(&mut session, json!({ "query": "brew", "mode": mode }));
        assert_eq!(
            text.contains("\n  def brew():\n      pour_the_water_slowly(cup, 0)"),
            mode != "literal",
            "{text}"
        );
        let mut lines = std::collections::HashSet::new();
        loop {
            assert!(text.len() <= 6144 && text.starts_with("docs:///"), "{text}");
            lines.extend(
                text.lines().filter(|line| line.starts_with("docs:///")).map(str::to_owned),
            );
            let Some((_, next)) = text.split_once("For the next, read ") else { break };
            text =
                column(&session.tool("read", json!({ "uri": next }))["content"], "text").join("\n");
        }
        assert_eq!(lines.len(), total, "{mode}");
    }
    let small = tool_text(&mut session, json!({ "query": "brew", "size": "2KiB" }));
    assert!(small.len() <= 2048 && small.contains("\n  …"), "{small}");
}
