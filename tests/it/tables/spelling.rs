//! Numbers and dates as people type them give the same answers as clean ones.

use super::{ask_csv, serve};
use crate::harness::*;

fn ask(csv: &str, query: &str) -> (String, String) {
    let (_scratch, mut session) = serve("", &[("a.csv", csv)]);
    ask_csv(&mut session, &format!("a.csv?{query}"))
}

fn refusal(csv: &str, query: &str) -> String {
    let (_scratch, mut session) = serve("", &[("a.csv", csv)]);
    session.refusal(&format!("docs:///a.csv?{query}"))
}

#[test]
fn every_spelling_gives_the_clean_answer() {
    let query = "columns=month(day),sum(total),max(total),min(day)&where=day.ge.2024-01-02";
    for [a, b, c] in [
        ["2024-01-31;1200.75", "2024-01-02;-12.00", "2024-01-01;5"],
        ["31.01.2024;1.200,75", "02.01.2024;-12", "01.01.2024;5"],
        ["1/31/2024;$1,200.75", "1/2/2024;($ 12)", "1/1/2024;$5"],
        ["31 Jan 2024; 1 200,75 € ", " 2 January 2024 ;12- €", "Jan 1, 2024;5 €"],
    ] {
        let answer = ask(&format!("day;total\n{a}\n{b}\n{c}\n"), query);
        assert_eq!(answer, ("2024-01,1188.75,1200.75,2024-01-02".into(), String::new()), "{a}");
    }
}

#[test]
fn two_readings_are_an_error_until_the_caller_chooses() {
    let csv = "day;total\n01/02/2024;1.200\n03/04/2024;7\n";
    assert_has(
        refusal(csv, "columns=sum(total)"),
        "`1.200` on line 2, which can be read in two ways",
    );
    assert_has(refusal(csv, "order=total"), "decimal=point (1,200.5) or decimal=comma");
    assert_has(refusal(csv, "where=day.gt.2024-01-01"), "dates=dmy (day first) or dates=mdy");
    assert_eq!(
        ask(csv, "columns=min(day),sum(total)&dates=dmy&decimal=comma").0,
        "2024-02-01,1207"
    );
    assert_eq!(
        ask(csv, "columns=min(day),sum(total)&dates=mdy&decimal=point").0,
        "2024-01-02,8.200"
    );
    assert_eq!(ask(csv, "columns=count(total)").0, "2");
    assert_has(refusal(csv, "where=total.gt.1.200&decimal=comma"), "write it like 1200 or 1.2");
}

#[test]
fn the_cell_that_settles_a_column_may_be_its_last() {
    let many = |row: &str| format!("{row}\n").repeat(10_000);
    let csv =
        format!("day;total;late\n{}13/02/2024;1.200;\n01/02/2024;0,5;7\n", many("01/02/2024;1;"));
    let answer = ask(&csv, "columns=month(day),sum(total),sum(late)");
    assert_eq!(answer, ("2024-02,11200.5,7".into(), String::new()));
}

#[test]
fn whatever_is_left_out_or_assumed_is_said() {
    for (rows, query, expected, notice) in [
        (
            "a,1\nb,n/a\nc,\nd,2",
            "columns=avg(x)",
            "1.5",
            "1 cell of `x` is not a number, and is left out: `n/a` on line 3.",
        ),
        ("a,2024-01-31\nb,soon", "columns=name&where=x.ge.2024", "a", "`soon` on line 3"),
        (
            "a,1\nb,2\nGrand total:,3\n,\n",
            "columns=sum(x),count()",
            "3,2",
            "The last row is left out",
        ),
        ("a,1\nSubtotal,1\nb,2", "columns=sum(x)", "4", "look like totals are counted as data"),
        ("a,1\nTotal Recall,2", "columns=sum(x)", "3", "`Total Recall` on line 3"),
        (
            "a,1\nb,5\nc,2\n,8",
            "columns=sum(x)",
            "16",
            "equals the sum of all before it: `8` on line 5",
        ),
        ("a,$1\nb,2 €", "columns=sum(x)", "3", "several currencies"),
        ("a,10%\nb,0.2", "columns=sum(x)", "0.30", "`10%` on line 2 is 0.10"),
        ("a,3.1\nb,3.10", "columns=x,count()", "3.1,2", "such as `3.1` and `3.10`"),
        ("a,45322", "columns=day(x)", "2024-01-31", "numbers are read as times"),
        ("a,31/01/49", "columns=year(x)", "2049", "a year of two digits"),
    ] {
        let (rows, notices) = ask(&format!("name,x\n{rows}\n"), query);
        assert_eq!(rows, expected, "{query}");
        assert_has(notices, notice);
    }
}

#[test]
fn codes_long_numbers_and_durations_keep_their_meaning() {
    let csv = "id,big\n007,12345678901234567890.01\n7,0.02\n007,9007199254740993\n";
    assert_eq!(ask(csv, "columns=id,count()").0, "7,1 007,2");
    assert_eq!(ask(csv, "columns=count()&where=id.eq.007").0, "2");
    assert_eq!(ask(csv, "columns=sum(big)").0, "12354686100489308883.03");
    assert_eq!(ask(csv, "columns=count()&where=id.eq.7").0, "1");
    assert_eq!(ask("x\n1\nn/a\n2\n", "order=-x").0, "2 1 n/a");
    let durations = "t\n9:30\n100:00:00\n10:15\n";
    assert_eq!(ask(durations, "columns=min(t),max(t)&where=t.gt.9:45").0, "10:15,100:00:00");
    assert_eq!(ask("x\n US\nUS \n \n", "columns=x,count()").0, "US,2");
}

#[test]
fn a_filter_finds_booleans_and_accents_however_they_are_saved() {
    let csv =
        "id,paid,city\n1,TRUE,Zu\u{308}rich\n2,True,Z\u{fc}rich\n4,true,Bern\n8,FALSE,Zurich\n";
    for (filter, sum) in [
        ("paid.eq.true", "7"),
        ("paid.ne.true", "8"),
        ("paid.in.(false)", "8"),
        ("city.eq.Z%C3%BCrich", "3"),
        ("city.eq.Zu%CC%88rich", "3"),
        ("city.like.z%C3%BCr*", "3"),
    ] {
        assert_eq!(ask(csv, &format!("columns=sum(id)&where={filter}")).0, sum, "{filter}");
    }
}
