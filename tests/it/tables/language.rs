//! The parameters of a question, and the errors for a wrong one.

use super::serve;

#[test]
fn a_grouped_sum_is_exact_and_sorted_by_its_key() {
    let sales = "country,total\nUS,0.1\nDE,5\nUS,0.20\n";
    let (_scratch, mut session) = serve("", &[("sales.csv", sales)]);
    assert_eq!(
        session.text("docs:///sales.csv?columns=Country,sum(total),count()&as=csv"),
        "country,sum(total),count()\nDE,5,1\nUS,0.30,2\n"
    );
}
