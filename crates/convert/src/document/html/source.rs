//! Telling HTML that is source code from a page: templates, fragments and the shell of an app.

use crate::pattern;

/// A template has its syntax at least once in this many bytes. A long page may have a stray one.
const MAX_BYTES_PER_MARK: usize = 8 * 1024;
/// How much of a file a probe has.
const START_BYTES: usize = 8 * 1024;

pub(super) fn is_template(html: &str) -> bool {
    has_template_syntax(html, 1)
}

/// Whether the start of `html` is enough to show that it is a template.
pub(super) fn starts_as_template(html: &str) -> bool {
    // One mark at the start of a longer file may be the only one.
    let min_marks = if html.len() < START_BYTES { 1 } else { 2 };
    has_template_syntax(&html[..html.floor_char_boundary(START_BYTES)], min_marks)
}

/// Syntax in code samples does not count, nor does it in the prose of a page that has more of it
/// in its samples, as the manual of a template language has.
fn has_template_syntax(html: &str, min_marks: usize) -> bool {
    // A page that a browser has saved keeps the syntax of the scripts that filled it.
    let is_saved = pattern!(
        r#"<!--\s*(?:saved from url=\(|Page saved with SingleFile)|class="[^"<>]*\bng-(?:scope|binding)\b"#
    );
    // An element may be cut off, since this may be only the start of a file. TeX has `\frac{{a}}`,
    // and MediaWiki keeps an article's own templates in `data-mw`.
    let unseen = pattern!(
        r"(?is)<!--[^#].*?(?:-->|\z)|<script\b.*?(?:</script|\z)|<style\b.*?(?:</style|\z)|\\[a-z]+\{|data-mw='[^']*"
    );
    let sample = pattern!(
        r"(?is)<pre\b.*?(?:</pre|\z)|<textarea\b.*?(?:</textarea|\z)|<(?:code|kbd|samp|tt)\b.*?(?:</(?:code|kbd|samp|tt)|\z)"
    );
    let syntax = pattern!(
        r#"(?x)
          (?: ^ | [^\\^_{}] ) \{\{ [-~{\#/>!&]? \s* [\w.$@'"(] [^<{}]{0,200} \}\}   # Jinja, Go, Handlebars, but not TeX
        | \{% [-+~]? \s* [a-z] [^<]{0,300}? %\}                                 # Jinja, Django, Liquid, Twig
        | <% [-=@\#_\s] | <\?(?:php|=) | <\#[a-z]+\s | <!--\#(?:include|echo)\s # ERB, EJS, JSP, PHP, FreeMarker, SSI
        | \{ (?: \$\w+[^<{}\s$]* | /(?:if|foreach|block|each) ) \}               # Smarty, Svelte
        | (?m:^) \s* @(?:if|for|foreach|switch|extends|section) \s* \(          # Angular, Blade, Razor
        | <[a-zA-Z][^<>]*? \s (?:                                               # Thymeleaf, Angular, Vue
            (?: th:|data-th-|\*ng[A-Z] ) [\w-]+ | \[\(?[\w.-]+\)?\] | \([\w.]+\)
          | ng-(?:repeat|model|if|bind) | v-(?:if|for|model|show|bind|on|text|html) [\w:.-]*
          ) = ["']"#
    );
    let markup = unseen.replace_all(html, "");
    let shown: usize =
        sample.find_iter(&markup).map(|one| syntax.find_iter(one.as_str()).count()).sum();
    let markup = sample.replace_all(&markup, "");
    let used = syntax.find_iter(&markup).count();
    // No page starts with Jekyll's front matter or has syntax in an address.
    let is_certain = pattern!(
        r#"\A\s*(?:---\r?\n|\{[{%\#]|<%)|\s(?:href|src|action)=["'][^"'<>]*(?:\{[{%]|<%)"#
    );
    let opens_with_syntax = is_certain.find(&markup).is_some_and(|found| found.start() == 0);
    let is_dense = used >= min_marks && used * MAX_BYTES_PER_MARK >= markup.len();
    let is_used = is_dense && (used >= shown || is_certain.is_match(&markup));
    opens_with_syntax || (is_used && !is_saved.is_match(html))
}

/// Whether `start`, the start of a file, has none of the tags that open a whole page.
pub(super) fn is_fragment(start: &str) -> bool {
    let start = pattern!(r"(?s)<!--.*?(?:-->|\z)").replace_all(start, "");
    let is_page = pattern!(r"(?i)<(?:!doctype|html|head|body|frameset|meta)[\s>]|\A\s*<title[\s>]");
    !start.trim().is_empty() && !is_page.is_match(&start)
}

/// Whether `start` is a whole page that has no text until a script has run.
pub(super) fn is_shell(start: &str) -> bool {
    let unseen = pattern!(
        r"(?is)<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>|<title\b.*?</title>|<noscript\b.*?</noscript>|<[^>]*>"
    );
    let has_end = pattern!(r"(?i)</(?:body|html|script)>\s*\z").is_match(start);
    let has_app =
        pattern!(r#"(?i)<script\b|<[a-z]+-[a-z]|\sid=["']?(?:app|root)\b"#).is_match(start);
    let is_blank =
        || pattern!(r"(?i)\A\W*(?:loading\W*)?\z").is_match(&unseen.replace_all(start, ""));
    // A long page may be cut just after one of the scripts in its head.
    has_end && has_app && pattern!(r"(?i)<(?:body|div)\b").is_match(start) && is_blank()
}
