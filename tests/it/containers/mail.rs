//! Mail as programs write it, and as people save it.

use super::*;

const OFFER: &str = "\
From: =?iso-8859-1?q?Vertrieb_M=FCnchen?= <sales@example.com>
To: buying@example.org, Finance <finance@example.org>
Date: Mon, 15 Jan 2024 09:30:00 +0100
Subject: =?utf-8?b?QW5nZWJvdCDojLY=?=
Content-Type: text/plain; charset=windows-1252; format=flowed
Content-Transfer-Encoding: quoted-printable

Sencha costs =808 a kilo,=20
as agr=
eed.
password =3D \"hunter2hunter2\"
";
const OFFER_TEXT: &str = "\
# Angebot 茶

- From: Vertrieb München <sales@example.com>
- To: buying@example.org, Finance <finance@example.org>
- Date: 2024-01-15T09:30:00+01:00

Sencha costs €8 a kilo, as agreed.
password = \"[REDACTED:secret]\"
";

#[test]
fn a_message_reads_the_same_however_it_was_saved() {
    let files = [
        ("a.eml", OFFER.to_owned()),
        ("crlf.EML", OFFER.replace('\n', "\r\n")),
        ("marked.eml", format!("\u{feff}\n{OFFER}")),
        ("envelope.eml", format!("From sales@example.com Mon Jan 15 09:30:00 2024\n{OFFER}")),
        ("1705307400.M1P2.host", format!("Return-Path: <sales@example.com>\n{OFFER}")),
        ("cur/1705307400.M1P2.example.org", OFFER.replace("Date:", "MIME-Version: 1.0\nDate:")),
    ];
    let scratch = folder("", &files.clone().map(|(name, text)| (name, text.into_bytes())));
    let mut session = scratch.serve();
    for (name, _) in files {
        assert_eq!(session.text(&format!("docs:///{name}?as=text")), OFFER_TEXT, "{name}");
    }
    assert_has(tool_text(&mut session, "read", "docs:///a.eml"), OFFER_TEXT);
    assert_has(session.text("docs:///a.eml"), "Content-Transfer-Encoding");
    assert_eq!(session.json("docs:///a.eml?as=meta")["title"], "Angebot 茶");
}

#[test]
fn attachments_keep_their_bytes_and_their_names_decide_what_is_hidden() {
    let latin = b"region,total\nS\xfcd,1\n";
    let files: [(&str, &[u8]); 6] = [
        ("sales.csv", SALES.as_bytes()),
        ("sales.csv", latin),
        ("../../pixel.png", PNG),
        ("", b"unnamed"),
        ("credentials.json", HIDDEN.as_bytes()),
        ("credentials.json", HIDDEN.as_bytes()),
    ];
    let scratch = folder("", &[("a.eml", message("Figures", "See below.", &files).into())]);
    let mut session = scratch.serve();
    let tree = session.text("docs:///a.eml?as=tree");
    assert_eq!(tree, "2/\n  sales.csv\nattachment.bin\npixel.png\nsales.csv\n");
    let text = session.text("docs:///a.eml?as=text");
    assert_has(&text, "- Attachments (paths below this URI): sales.csv (38 B), 2/sales.csv (");
    assert!(!text.contains("credentials") && !text.contains(HIDDEN), "{text}");
    assert_eq!(session.json(&format!("docs:///a.eml/sales.csv{SUMS}")), sums());
    assert_has(session.text("docs:///a.eml/2/sales.csv?encoding=latin1"), "Süd");
    assert_eq!(scratch.run(&["read", "docs:///a.eml/pixel.png"]).bytes, PNG);
    session.miss("docs:///a.eml/2/credentials.json");
}

#[test]
fn a_mailbox_has_a_page_and_a_file_for_each_message() {
    let second = "Subject: Two\n\nFrom here on, prices rise.\n>From the start.\n".to_owned();
    let text = mailbox(&[message("One", "Hello", &[("sales.csv", SALES.as_bytes())]), second]);
    let names = ["inbox.mbox", "Inbox", "fix.patch"];
    let scratch = folder("", &names.map(|name| (name, text.clone().into_bytes())));
    let mut session = scratch.serve();
    for uri in ["docs:///inbox.mbox", "docs:///Inbox"] {
        let two = "# Two\n\nFrom here on, prices rise.\nFrom the start.\n";
        assert_eq!(session.text(&format!("{uri}?pages=2")), format!("<!-- page 2 -->\n\n{two}"));
        assert_eq!(session.text(&format!("{uri}/2.eml?as=text")), two);
        assert_has(session.text(&format!("{uri}?as=outline")), "- Two (page 2");
        assert_has(session.text(&format!("{uri}?section=One")), "1.eml/sales.csv");
        assert_eq!(session.text(&format!("{uri}?as=tree")), "1.eml\n2.eml\n");
        assert_eq!(session.json(&format!("{uri}/1.eml/sales.csv{SUMS}")), sums());
    }
    assert_eq!(tool_text(&mut session, "read", "docs:///fix.patch"), text);
}

#[test]
fn what_cannot_be_read_is_said() {
    let whole = message("Cut", "Hello", &[("sales.csv", SALES.as_bytes())]);
    let forward = "Subject: Fwd\nContent-Type: message/rfc822\n\n";
    let cases = [
        ("cut.eml", whole[..whole.len() - 20].to_owned(), "damaged or truncated"),
        (
            "locked.eml",
            "Subject: A\nContent-Type: application/pkcs7-mime\n\nx".to_owned(),
            "encrypted",
        ),
        ("deep.eml", forward.repeat(5000) + "Subject: End\n\nHello", "over 16 levels"),
    ];
    let scratch = folder("", &cases.clone().map(|(name, text, _)| (name, text.into_bytes())));
    let mut session = scratch.serve();
    for (name, _, expected) in cases {
        assert_has(notices(&session.read(&format!("docs:///{name}?as=text"))), expected);
    }
    assert_has(
        notices(&session.read(&format!("docs:///cut.eml/sales.csv{SUMS}"))),
        "damaged or truncated",
    );
}

#[test]
fn no_text_passes_for_a_subject_or_hides_one() {
    let html = "Subject: Two\nContent-Type: text/html\n\n<h1>News</h1>".to_owned();
    let plain = "# no heading\n```\n<!-- open\nThanks\n-- \nSales";
    let text = mailbox(&[message("One", plain, &[]), html, message("Three", "", &[])]);
    let scratch = folder("", &[("a.mbox", text.into())]);
    let outline = scratch.run(&["read", "docs:///a.mbox?as=outline"]).ok();
    let names = Vec::from_iter(outline.lines().filter_map(|line| Some(line.split_once(" (")?.0)));
    assert_eq!(names, ["- One", "- Two", "  - News", "- Three"]);
}

#[test]
fn search_finds_what_a_mail_says_or_says_what_it_left_out() {
    let picture = "Message-ID: <m17@example.com>\nX-Mailer: Teapot\nContent-Type: multipart/alternative; boundary=b\n\n\
        --b\n\nThe oolong is sold out this week.\n--b\nContent-Type: text/html\n\n<img src=cid:a alt=Offer>\n--b--\n";
    let note = "Received: 5 crates\nFrom: Supplier\nInvoice: sencha\n";
    let scratch = folder("", &[("a.eml", picture.into()), ("delivery", note.into())]);
    let mut session = scratch.serve();
    for (word, uri) in
        [("oolong", "a.eml?as=text"), ("m17@", "a.eml?as=text"), ("sencha", "delivery")]
    {
        assert_eq!(
            hit_uris(&mut session, &format!("{word}&mode=literal")),
            [format!("docs:///{uri}")]
        );
    }
    assert_has(notices(&session.read("search:///?q=Teapot&mode=literal")), "headers");
    assert_eq!(tool_text(&mut session, "list", "docs:///a.eml"), "It has no attachments.");
}
