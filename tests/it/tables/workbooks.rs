//! Sheets as tables, from real writers.

use std::process::Command;

use super::ask_csv;
use crate::harness::*;

/// The same workbook from openpyxl, XlsxWriter (with dates from 1904), xlwt and odfpy.
const BOOKS: [&str; 4] = ["a.xlsx", "mac.xlsm", "a.xls", "a.ods"];

/// Serves the files that `function` in `tests/writers/workbooks.py` creates.
fn written(function: &str, config: &str) -> (Scratch, Session) {
    let scratch = Scratch::with(&format!("{DOCS}{config}"), &[("docs/a.csv", "a,b\n1,2\n")]);
    let script = repository().join("tests/writers/workbooks.py");
    Run::of(Command::new("python").arg(script).arg(function).current_dir(scratch.path("docs")))
        .ok();
    let session = scratch.serve();
    (scratch, session)
}

#[test]
fn a_workbook_is_a_table_under_any_name() {
    let scratch = Scratch::with(DOCS, &[]);
    let stock = std::fs::read(repository().join("examples/shop/assets/stock.xlsx")).unwrap();
    ["a.xlsx", "a.zip", "a"].iter().for_each(|name| scratch.write(&format!("docs/{name}"), &stock));
    scratch.write("docs/cut.xlsx", &stock[..stock.len() / 2]);
    let mut session = scratch.serve();
    for name in ["a.xlsx", "a.zip", "a"] {
        let (rows, notices) =
            ask_csv(&mut session, &format!("{name}?columns=sum(price),max(counted)"));
        assert_eq!(rows, "19.5,2024-01-16", "{name}");
        assert_has(notices, "The header is in row 3");
    }
    assert_eq!(session.json("docs:///a.xlsx?select=$[*].Tins"), json!([40, 12]));
    assert_eq!(session.json("docs:///a.xlsx?as=stats")["rows"], 2);
    assert_has(session.refusal("docs:///cut.xlsx?as=json"), "damaged");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn cells_have_their_values_in_the_table_and_their_formats_in_text() {
    let (_scratch, mut session) = written("orders", "");
    let orders = json!([
        { "country": "DE", "placed": "2024-01-15", "total": 0.3, "paid": true },
        { "country": "US", "placed": "2024-01-31", "total": 1200.756, "paid": false },
        { "country": "DE", "placed": "2024-02-01", "total": 5, "paid": null },
    ]);
    for name in BOOKS.into_iter().chain(["a.xlsb"]) {
        assert_eq!(session.json(&format!("docs:///{name}?sheet=orders")), orders, "{name}");
        let question = "columns=month(placed),sum(total)&where=placed.ge.2024-01-15";
        let (rows, _) = ask_csv(&mut session, &format!("{name}?sheet=Orders&{question}"));
        assert_eq!(rows, "2024-01,1201.056 2024-02,5", "{name}");
        for view in ["", "&columns=max(password)", "&as=stats"] {
            assert_lacks(session.text(&format!("docs:///{name}?sheet=Notes{view}")), "hunter2");
        }
    }
    for name in BOOKS {
        let times = json!([{ "at": "2024-01-15T09:30:00", "opens": "08:15:00" }]);
        assert_eq!(session.json(&format!("docs:///{name}?sheet=Times")), times, "{name}");
        assert_has(session.text(&format!("docs:///{name}?as=text")), "## Notes");
        let text = session.text(&format!("docs:///{name}?sheet=Orders&as=text"));
        assert!(text.starts_with("## Orders\n") && !text.contains("Notes"), "{text}");
        assert_has(text, " | 1,200.76 | FALSE |");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_sheet_must_be_named_and_visible() {
    let alias = "[[resources]]\nuri = 'orders://'\nfrom = 'docs:///a.xlsx?sheet=Orders'";
    let (_scratch, mut session) = written("orders", alias);
    for name in BOOKS {
        let refusal = session.refusal(&format!("docs:///{name}?as=json"));
        assert!(refusal.ends_with("`sheet=NAME`: `Orders`, `Times`, `Notes`"), "{refusal}");
        for view in ["", "&as=text"] {
            let refusal = session.refusal(&format!("docs:///{name}?sheet=Wages{view}"));
            assert_has(&refusal, "no sheet `Wages`; known: ");
            assert!(refusal.ends_with("Orders, Times, Notes"), "{refusal}");
        }
    }
    assert_has(session.refusal("docs:///a.xlsb?sheet=Wages"), "known: Orders, Notes");
    assert_has(session.refusal("docs:///a.csv?sheet=Orders"), "`sheet` applies to");

    // An alias for one sheet gives that sheet, whatever its caller adds.
    assert_eq!(session.json("orders://?columns=count()"), json!([{ "count()": 3 }]));
    assert_has(session.refusal("orders://?sheet=Notes"), "`sheet` applies to");
    for view in ["as=raw", "as=text", "as=outline", "as=table"] {
        let text = session.text(&format!("orders://?{view}"));
        assert!(!text.contains("Notes") && !text.contains("ann"), "{view}: {text}");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_report_adds_up_to_what_it_shows() {
    let (_scratch, mut session) = written("report", "");
    for name in BOOKS {
        let (rows, notices) =
            ask_csv(&mut session, &format!("{name}?columns=sum(total),sum(total_2)"));
        assert_eq!(rows.replace(".50", ".5"), "1215.5,7", "{name}");
        for notice in ["Orders of 2024", "hidden rows", "repeat the header", "`Total` in row 10"] {
            assert_has(&notices, notice);
        }
        let rows = session.json(&format!("docs:///{name}?as=json"));
        assert_eq!(
            rows[2],
            json!({ "country": "DE", "total": 5, "total_2": 4, "column_7": "late" })
        );
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn merged_cells_fill_what_they_cover_and_group_the_names() {
    let (_scratch, mut session) = written("merged", "");
    let table = "Budget\n\n| Region | 2024 H1 | 2024 H2 | Fee |\n| --- | --- | --- | --- |\n\
        | North | 1 | 2 | 50 |\n| North | 5 | 6 | 50 |\n| South | 9 | 10 | 70 |\n";
    for name in BOOKS {
        let (rows, notices) =
            ask_csv(&mut session, &format!("{name}?columns=Region,sum(2024%20H1)"));
        assert_eq!(rows, "North,6 South,9", "{name}");
        assert_lacks(notices, "merged");
        assert_has(
            ask_csv(&mut session, &format!("{name}?columns=sum(fee)")).1,
            "`Fee` has numbers in merged cells",
        );
        assert_has(session.text(&format!("docs:///{name}?as=text")).replace(".00", ""), table);
    }
    let text = session.text("docs:///a.docx?as=text");
    let tables = Vec::from_iter(text.split("Next"));
    assert_has(tables[0], "| North | a\\|b |\n|  | c |\n");
    assert_has(tables[1], table);
    assert_has(tables[2], "| North | a\\|b |\n| North | c |\n");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_formula_gives_its_saved_value_or_a_notice() {
    let (_scratch, mut session) = written("formulas", "");
    assert_eq!(session.json("docs:///saved.xlsx?select=$[*].n"), json!([1, 2, "#N/A"]));
    assert_has(ask_csv(&mut session, "saved.xlsx?columns=sum(n)").1, "`#N/A` in row 4");
    assert_has(ask_csv(&mut session, "unsaved.xlsx?columns=sum(twice)").1, "without a value");
    assert_has(ask_csv(&mut session, "zero.xlsx?columns=sum(twice)").1, "never have been computed");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_format_never_shows_another_number() {
    let (_scratch, mut session) = written("formats", "");
    assert_has(session.text("docs:///a.xlsx?as=text"), "| 1.01 | -1500 | 12 | (5) |");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_sheet_that_hides_everything_says_so() {
    let (_scratch, mut session) = written("formats", "");
    let (rows, notices) = ask_csv(&mut session, "hidden.xlsx?where=n.eq.1");
    assert_eq!(rows, "");
    assert_has(notices, "hidden rows and columns");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_check_box_is_in_the_cell_below_it() {
    let (_scratch, mut session) = written("check_boxes", "");
    assert_has(session.text("docs:///a.xlsx?as=text"), "| Pay | [x] Done |");
    assert_has(session.text("docs:///button.xlsx?as=text"), "| Pay |  |");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn the_parts_of_a_long_sheet_have_each_row_once() {
    let (_scratch, mut session) = written("long", "[limits]\nread = 150000");
    for name in ["a.xlsx", "a.xls", "a.xlsb"] {
        for (view, step) in [("sheet=Long", 1), ("where=group.eq.0", 3)] {
            let parts = session.parts(&format!("docs:///{name}?{view}"));
            assert!(parts.len() > 1);
            let names = parts.iter().flat_map(|part| column(&part.parse().unwrap(), "name"));
            assert!(names.eq((0..20_000).step_by(step).map(|n| format!("Größer {n}"))), "{name}");
        }
    }
}
