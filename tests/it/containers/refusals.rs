//! What an archive may not make the server do.

use super::*;

/// `zip`, with each of its directory's records changed at `offset`.
fn patched(mut zip: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    let starts = Vec::from_iter((0..zip.len()).filter(|at| zip[*at..].starts_with(b"PK\x01\x02")));
    starts.iter().for_each(|start| zip[start + offset..][..value.len()].copy_from_slice(value));
    zip
}

const FLAGS: usize = 8;
const METHOD: usize = 10;
const CHECKSUM: usize = 16;
const SIZE: usize = 24;

#[test]
fn bad_names_and_links_are_left_out_with_a_notice() {
    let deep = "a/".repeat(200) + "deep.md";
    let names = ["../up.md", "a/../../up.md", "..\\up.md", &deep, "good.md", "./good.md"];
    let mut links = tar::Builder::new(Vec::new());
    for (name, kind) in [("soft", tar::EntryType::Symlink), ("hard", tar::EntryType::Link)] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        links.append_link(&mut header, name, "../resourcery.toml").unwrap();
    }
    let files =
        [("a.zip", zip(&names.map(|name| (name, name)))), ("b.tar", links.into_inner().unwrap())];
    let scratch = folder("", &files);
    let mut session = scratch.serve();
    let tree = session.read("docs:///a.zip?as=tree");
    assert_eq!(tree[0]["text"], "good.md\n");
    assert_has(
        notices(&tree),
        "4 with `..` in the path, or over 128 levels deep; 1 with the same path",
    );
    assert_eq!(session.text("docs:///a.zip/good.md"), "./good.md");
    assert_has(session.miss("docs:///a.zip/../up.md"), "`..` is not followed");
    assert_has(tool_text(&mut session, "list", "docs:///b.tar"), "2 that are links");
    for name in ["soft", "hard"] {
        assert_has(session.miss(&format!("docs:///b.tar/{name}")), "it is a link");
    }
}

#[test]
fn a_member_that_cannot_be_read_says_why() {
    let one = || zip(&[("a.md", numbered(1000))]);
    let whole = tar(&[("a.md", numbered(1000))]);
    let nested = (0..5).fold(b"tea".to_vec(), |inner, _| zip(&[("a.zip", inner)]));
    let long_name = "a".repeat(2 << 20);
    let cases = [
        ("locked.zip/a.md", patched(one(), FLAGS, &[1]), "it is encrypted"),
        ("ppmd.zip/a.md", patched(one(), METHOD, &[98]), "pack it again with Deflate"),
        ("flipped.zip/a.md", patched(one(), CHECKSUM, &[0; 4]), "damaged"),
        ("understated.zip/a.md", patched(one(), SIZE, &[9, 0, 0, 0]), "damaged"),
        ("bomb.zip/a.md", patched(one(), SIZE, &[0, 0, 0, 64]), "more than 128 MiB"),
        ("cut.zip/a.md", one()[..100].to_vec(), "damaged"),
        ("cut.tar/a.md", whole[..2000].to_vec(), "cut short"),
        ("cut.tgz/a.md", gzip(&whole)[..1000].to_vec(), "damaged"),
        (
            "junk.tar/a.md",
            [HIDDEN.repeat(50).as_bytes(), &[0; 600]].concat(),
            "header is not valid",
        ),
        ("name.tar/a.md", tar(&[(&*long_name, "")]), "limit of 1 MiB"),
        ("nested.zip/a.zip/a.zip/a.zip/a.zip/a.zip", nested, "limit of 4"),
    ];
    let name = |path: &'static str| path.split('/').next().unwrap();
    let scratch = folder("", &cases.clone().map(|(path, bytes, _)| (name(path), bytes)));
    let mut session = scratch.serve();
    for (path, _, expected) in cases {
        let refusal = session.refusal(&format!("docs:///{path}"));
        assert_has(&refusal, expected);
        assert_lacks(refusal, HIDDEN);
    }
}

#[test]
fn a_huge_ratio_is_refused_and_named_by_search() {
    // A Zstandard frame of 8,192 blocks, each of which repeats one byte 131,072 times.
    let block = |is_last: bool| [2 + u8::from(is_last), 0, 0x10, b'a'];
    let blocks = (1..=8192).flat_map(|number| block(number == 8192));
    let bomb = Vec::from_iter([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38].into_iter().chain(blocks));
    let names = Vec::from_iter((0..20).map(|number| format!("{number}.md")));
    let many = zip(&Vec::from_iter(names.iter().map(|name| (&**name, "tea"))));
    let files = [("bomb.txt.zst", bomb), ("many.zip", patched(many, SIZE, &[0, 0, 0, 4]))];
    let scratch = folder("", &files);
    let mut session = scratch.serve();
    assert_has(session.refusal("docs:///bomb.txt.zst?tail=1"), "more than 128 MiB");
    let found = session.read("search:///?q=tea&mode=literal");
    for (name, _) in files {
        assert_has(
            notices(&found),
            &format!("docs:///{name} was skipped: it unpacks to more than"),
        );
    }
}

#[test]
fn a_listing_or_a_search_says_what_an_archive_lacks() {
    let whole = tar(&[("a.md", "tea"), ("b.md", "oolong")]);
    let files = [
        ("cut.tar", whole[..1024].to_vec()),
        ("joined.tar", [&whole[..], &whole].concat()),
        ("padded.tar", [whole, vec![0; 2 << 20]].concat()),
        ("cut.zip", zip(&[("a.md", "tea")])[..40].to_vec()),
        ("up.zip", zip(&[("../a.md", "oolong")])),
    ];
    let scratch = folder("", &files);
    let mut session = scratch.serve();
    for (name, expected) in [
        ("cut.tar", "no end marker"),
        ("joined.tar", "after the archive's end"),
        ("cut.zip", "damaged"),
        ("up.zip", "`..`"),
    ] {
        assert_has(tool_text(&mut session, "list", &format!("docs:///{name}")), expected);
        for mode in ["literal", "ranked"] {
            let search = format!("search:///?q=absent&mode={mode}&in=docs:///{name}");
            let answer = session.request("resources/read", json!({ "uri": search }));
            assert_has(answer.to_string(), expected);
        }
    }
    assert_eq!(notices(&session.read("docs:///padded.tar?as=tree")), "");
}
