use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::json::JSON;
use super::pieces::Pieces;
use super::rows::rows_of;
use super::toml::TOML;
use super::xml::XML;
use super::yaml::YAML;
use super::*;

fn table(text: &str) -> Result<Value, String> {
    let layout = csv::layout::detect(&mut text.as_bytes()).map_err(|error| error.to_string())?;
    let body = Box::new(&text.as_bytes()[layout.start.offset as usize..]);
    let rows = rows_of(&layout, Pieces::new(body, layout.start, &layout, 64), Rc::default());
    rows.map(|row| {
        row.map(|(row, _)| serde_json::from_str::<Value>(&row.into_json(&layout.columns)).unwrap())
            .map_err(|error| error.to_string())
    })
    .collect()
}

fn convert_text(parser: Parser, text: &str) -> Result<String, String> {
    parser
        .parse(text.to_owned(), &Cancel::default())
        .map(|converted| converted.text)
        .map_err(|error| error.to_string())
}

#[test]
fn tables_as_people_save_them_read_as_a_clean_one() {
    let clean = json!([{"id": "007", "name": "Tea, green", "price": "4"}, {"id": "8", "name": "Mug", "price": ""}]);
    for text in [
        "id,name,price\n007,\"Tea, green\",4\n8,Mug,\n",
        "id;name;price\r\n007;Tea, green;4\r\n8;Mug",
        "id\tname\tprice\r007\tTea, green\t4\r8\tMug\t\r",
        "sep=;\r\nid;name;price\r\n007;Tea, green;4\r\n8;Mug;\r\n",
        "id, name, price\n007, \"Tea, green\", 4\n8, Mug, \n",
        "Stock\n\nid ,name ,price \n007,\"Tea, green\",4\n\n  \n8,Mug,\n,,\n",
        "Stock;;\n;;\nid;name;price\n007;Tea, green;4\n8;Mug;\n",
        "Stock, by item\nid,name,price\n007,\"Tea, green\",4\n8,Mug,\n",
        "Stock, by item, in May\n\nid,name,price\n007,\"Tea, green\",4\n8,Mug,\n",
        "# Exported: today\n# Source: till\nid,name,price\n007,\"Tea, green\",4\n8,Mug,\n",
        ",,,,\n,id,name,price,\n,007,\"Tea, green\",4,\n,8,Mug,,\n",
        "```csv\nid,name,price\n007,\"Tea, green\",4\n8,Mug,\n```\n",
        "id,name,price\r\r\n007,\"Tea, green\",4\r\r\n8,Mug,\r\r\n",
    ] {
        assert_eq!(table(text).as_ref(), Ok(&clean), "{text:?}");
    }
}

#[test]
fn odd_headers_lose_no_cell() {
    assert_eq!(table("a,a,a_2\n1,2,3"), Ok(json!([{"a": "1", "a_3": "2", "a_2": "3"}])));
    assert_eq!(
        table(",value\n0,x\n1,y"),
        Ok(json!([{"column_1": "0", "value": "x"}, {"column_1": "1", "value": "y"}]))
    );
    assert_eq!(table("name\nAda\n\nBo\n"), Ok(json!([{"name": "Ada"}, {"name": "Bo"}])));
    assert_eq!(
        table("a;b\n1,5;2,5\n3,5;4\n"),
        Ok(json!([{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4"}]))
    );
    assert_eq!((table(""), table("a,b")), (Ok(json!([])), Ok(json!([]))));
}

#[test]
fn the_header_is_found_between_titles_and_data() {
    for (text, names) in [
        ("Sales report, March\nid,name\n1,a\n2,b", "id name"),
        ("Sales report, March\n\nname,city\nAnn,Oslo\nBob,Rome", "name city"),
        ("Name,Ann\nPeriod,January\n\ndate,amount\n2024-01-01,5", "date amount"),
        ("# exported a, b\n# c\nid,name\n1,a", "id name"),
        ("Report,,\nExported:,today,\nname,city,land\nAnn,Oslo,NO", "name city land"),
        ("Report,,\nland,2020,2021\nNO,1,2", "land 2020 2021"),
        ("email\n\na@x.test\nb@x.test", "email"),
        (",,total\nNorth,a,2\nSouth,b,4", "column_1 column_2 total"),
        ("first name, city\nAnn Lee, Oslo", "first name city"),
    ] {
        let rows = table(text).unwrap();
        assert_eq!(
            Vec::from_iter(rows[0].as_object().unwrap().keys().cloned()).join(" "),
            names,
            "{text}"
        );
    }
    assert_eq!(table("id\tname\n1\t\"Al\" Lee"), Ok(json!([{"id": "1", "name": "\"Al\" Lee"}])));
}

#[test]
fn an_ambiguous_table_is_refused_with_the_cause() {
    for (text, cause) in [
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells and the header has 2"),
        ("a,b\n1,\"2\n3,4\n", "line 2 has a quote that is never closed"),
        ("a,b\n1,\"a\n2,b\n3,\"c\"\n4,d", "line 2 has a quote"),
        ("Name\nSmith, John\nDoe, Jane\nRoe, Al", "line 1 has 1 cells and line 2 has 2"),
        ("a,b\nx,y,z\nu,v,w\n", "line 1 has 2 cells and line 2 has 3"),
    ] {
        assert!(table(text).unwrap_err().contains(cause), "{:?}", table(text));
    }
}

#[test]
fn json_as_people_and_python_write_it_is_accepted() {
    assert!(convert_text(JSON, "{} /* x\n{}").is_err());
    let json = convert_text(JSON, "[NaN, -Infinity, /* c */ \"NaN //\",]").unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap(),
        json!(["NaN", "-Infinity", "NaN //"])
    );
}

#[test]
fn yaml_keeps_digits_tags_and_merges() {
    let text = "base: &base {a: 1, b: no}\nown:\n  <<: *base\n  a: 007\n200: [1.10, 123456789012345678901234567890, 0x1F, .5, 1e1234, ~, !Ref x, !!str 1]";
    let list = r#"[1.10,123456789012345678901234567890,31,0.5,"1e1234",null,{"!Ref":"x"},"1"]"#;
    let expected =
        format!(r#"{{"base":{{"a":1,"b":"no"}},"own":{{"a":"007","b":"no"}},"200":{list}}}"#);
    assert_eq!(convert_text(YAML, text), Ok(expected));
    assert_eq!(convert_text(YAML, "---\na: 1\n---\nb: 2\n---\n").unwrap(), r#"[{"a":1},{"b":2}]"#);
    assert!(convert_text(YAML, "a: 1\na: 2").unwrap_err().contains("`a` on line 2 is given twice"));
}

#[test]
fn toml_that_defines_something_twice_is_refused_with_the_line() {
    for text in ["a = 1\n\na = 2", "[a]\n\n[a]", "[a]\nb.c = 1\n[a.b]", "[[a.b]]\n[a]\nb.c = 1"] {
        assert!(convert_text(TOML, text).unwrap_err().contains("twice on line 3"), "{text}");
    }
}

#[test]
fn xml_keeps_attributes_repeats_and_sentences() {
    let text = r#"<!DOCTYPE a [<!ENTITY co "A &amp; B">]><a id="007 &co;"><b>1</b><b><![CDATA[<2>]]></b><c/><p>Hot <i>tea</i> &#65;</p></a>"#;
    let expected = json!({"a": {"@id": "007 A & B", "b": ["1", "<2>"], "c": "", "p": {"i": "tea", "#text": "Hot tea A"}}});
    assert_eq!(convert_text(XML, text), Ok(expected.to_string()));
}

#[test]
fn runaway_input_is_refused_by_name() {
    let aliases: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let entities: String = (1..8)
        .map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(30)))
        .collect();
    for (format, text, cause) in [
        (YAML, format!("a0: &a0 x\n{aliases}"), "aliases expand past"),
        (YAML, "&a [*a]".to_owned(), "its own anchor"),
        (YAML, "- ".repeat(200), "nests deeper"),
        (
            XML,
            format!("<!DOCTYPE a [<!ENTITY e0 \"\">{entities}]><a>&e7;</a>"),
            "entities expand past",
        ),
        (XML, "<!DOCTYPE a [<!ENTITY e \"&e;\">]><a>&e;</a>".to_owned(), "entities nest deeper"),
        (
            XML,
            "<!DOCTYPE a [<!ENTITY e SYSTEM \"other.txt\">]><a>&e;</a>".to_owned(),
            "never fetched",
        ),
        (XML, "<a>".repeat(1000), "nests deeper"),
        (XML, "<a><b>1</b>".to_owned(), "<a> is never closed"),
        (TOML, format!("a = {}", "[".repeat(100_000)), "TOML"),
    ] {
        let error = convert_text(format, &text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_a_csv_writer_wrote_reads_back(
        cells in prop::collection::vec(["[a-c][ ,;\t|\"\nü0]{0,4}", "[ ,;\t|\"\nü0]{0,4}", "[0-9,]{0,3}"], 0..6),
        separator in prop::sample::select(b",;\t".to_vec()),
        has_title in any::<bool>(),
    ) {
        let mut writer = ::csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
        if has_title {
            writer.write_record(["Report", "", ""]).unwrap();
        }
        writer.write_record(["x", "y", "z"]).unwrap();
        cells.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let expected: Value = cells.iter().map(|[x, y, z]| json!({"x": x, "y": y, "z": z})).collect();
        prop_assert_eq!(table(&text), Ok(expected), "{:?}", text);
    }

    #[test]
    fn toml_by_the_statement_gives_what_the_whole_file_gives(
        text in r#"((\[[ab](\.[ab])?\]|\[\[[ab](\.[ab])?\]\]|[abc](\.[abc])? ?= ?(1\.5|'\]'|\[\n1, #\]\n\]|\{c\.c=2\}|"""\n\[a\]""")|# \[)\r?\n){0,6}"#,
    ) {
        if let Ok(table) = text.parse::<::toml::Table>() {
            let parsed = |json: String| serde_json::from_str::<Value>(&json).unwrap();
            prop_assert_eq!(convert_text(TOML, &text).map(parsed), Ok(parsed(toml::to_json(&table.into()))));
        }
    }

    #[test]
    fn any_text_gives_json_or_an_error(text in r#"([-:,;#&*!<>/="'\[\]{} \n\ra1]|<a>|</a>|&a|\*a|<<){0,24}"#) {
        let _ = table(&text);
        for format in [JSON, YAML, TOML, XML] {
            if let Ok(json) = convert_text(format, &text) {
                prop_assert!(serde_json::from_str::<IgnoredAny>(&json).is_ok(), "{text:?}: {json}");
            }
        }
    }
}
