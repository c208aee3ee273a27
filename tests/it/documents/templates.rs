//! HTML that is source code is read and searched as it is.

use super::tool_read;
use crate::harness::*;

/// Each is the body of a whole page.
const TEMPLATES: &[(&str, &str)] = &[
    ("jinja", "<ul>{% for tea in teas %}<li>Tea</li>{% endfor %}</ul>"),
    ("django", "<a href=\"{% url 'home' %}\">Home</a><pre>{{ a }} {{ b }}</pre>"),
    ("go", "{{range .Teas}}<p>{{.Name}}</p>{{end}}"),
    ("handlebars", "{{#each teas}}<p>Tea</p>{{/each}}"),
    ("liquid", "<p>{{- tea.price | money -}}</p>"),
    ("erb", "<p><%= tea.name %></p>"),
    ("angular", "<li *ngFor=\"let tea of teas\">Tea</li>"),
    ("vue", "<li v-for=\"tea in teas\">Tea</li>"),
    ("thymeleaf", "<p th:text=\"${tea.name}\">Sencha</p>"),
    ("freemarker", "<#list teas as tea><p>Tea</p></#list>"),
];

const OTHER_CODE: &[(&str, &str)] = &[
    (
        "child",
        "\u{feff}{% extends \"base.html\" %}\r\n{% block body %}<h1>Tea</h1>{% endblock %}\r\n",
    ),
    ("jekyll", "---\nlayout: post\n---\n<h1>Tea</h1>\n"),
    ("fragment", "<!-- <html> -->\n<header class=\"top\"><h1>Tea</h1></header>\n"),
    (
        "vite",
        "<!doctype html><title>Shop</title><body><div id=\"app\"></div><script src=\"/main.ts\"></script></body></html>\n",
    ),
    (
        "react",
        "<!DOCTYPE html><body><noscript>Turn scripts on.</noscript><div id=\"root\"></div></body></html>",
    ),
    ("ng", "<!doctype html><body><app-root>Loading…</app-root></body></html>"),
];

const PAGES: &[(&str, &str)] = &[
    (
        "manual",
        "<p>Write {{ name }} so:<pre>{% for a in b %}\n{{ a }}\n{% endfor %}</pre><code>&lt;%= a %&gt;</code>",
    ),
    ("maths", "<p>\\(\\frac{{a}}{{b}} + x^{{2}}\\) is 5% {or so}"),
    ("set", "<p>The set {$x$} has one member"),
    ("wiki", r#"<p data-mw='{"wt":"{{convert|1|m}}"}'>1 m"#),
    ("rendered", r#"<ul><li ng-repeat="tea in teas" class="ng-binding ng-scope">Sencha</ul>"#),
    ("saved", r#"<!-- saved from url=(0019)https://example.com --><p>Tea <a href="/{{id}}">1</a>"#),
    (
        "scripted",
        "<p>Words<script>render('{{ a }}')</script><style>a{b:c}</style><!-- {{ old }} -->",
    ),
];

fn page(body: &str) -> String {
    format!("<!DOCTYPE html>\n<html><head><title>Shop</title></head>\n<body>{body}</body></html>\n")
}

#[test]
fn templates_fragments_and_shells_are_code() {
    let templates = TEMPLATES.iter().map(|(name, body)| (*name, page(body)));
    let code = Vec::from_iter(
        templates.chain(OTHER_CODE.iter().map(|(name, all)| (*name, all.to_string()))),
    );
    let scratch = Scratch::with(DOCS, &[]);
    code.iter().for_each(|(name, source)| scratch.write(&format!("docs/{name}.html"), source));
    let mut session = scratch.serve();
    for (name, source) in &code {
        let content = tool_read(&mut session, &format!("docs:///{name}.html"));
        assert_eq!(content[0]["text"], source.trim_start_matches('\u{feff}'), "{name}");
    }
    for (words, name) in [("money", "liquid"), ("main.ts", "vite"), ("header%20class", "fragment")]
    {
        assert_has(
            session.json(&format!("search:///?q={words}"))["hits"][0].to_string(),
            &format!("{name}.html"),
        );
    }
    let converted = session.read("docs:///go.html?as=text");
    assert!(converted[0]["text"].as_str().unwrap().starts_with("# Shop\n"), "{converted}");
    assert_has(notices(&converted), "It is a template");
    for view in ["as=text", "section=Tea"] {
        assert_eq!(session.text(&format!("docs:///fragment.html?{view}")), "# Tea\n");
    }
}

#[test]
fn a_page_that_only_shows_template_syntax_converts() {
    let scratch = Scratch::with(DOCS, &[]);
    PAGES.iter().for_each(|(name, body)| scratch.write(&format!("docs/{name}.html"), page(body)));
    let mut session = scratch.serve();
    for (name, _) in PAGES {
        let content = tool_read(&mut session, &format!("docs:///{name}.html"));
        assert!(content[0]["text"].as_str().unwrap().starts_with("# Shop\n"), "{name}: {content}");
    }
}

#[test]
fn a_long_page_with_one_stray_mark_converts() {
    let body = format!("<p>Dear {{{{name}}}},{}", "<p>Words about tea.".repeat(1000));
    let scratch = Scratch::with(DOCS, &[("docs/letter.html", &page(&body))]);
    let content = tool_read(&mut scratch.serve(), "docs:///letter.html");
    assert!(content[0]["text"].as_str().unwrap().starts_with("# Shop\n\nDear {{name}},"));
}

#[test]
fn a_template_with_a_long_style_sheet_keeps_its_source() {
    let body = format!("<style>{}</style>{}", "a { b: c }\n".repeat(1000), TEMPLATES[0].1);
    let scratch = Scratch::with(DOCS, &[("docs/mail.html", &page(&body))]);
    let content = tool_read(&mut scratch.serve(), "docs:///mail.html");
    assert_has(content[0]["text"].as_str().unwrap(), TEMPLATES[0].1);
    assert_has(content.to_string(), "It is a template");
}
