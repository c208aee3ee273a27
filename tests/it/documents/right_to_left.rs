use super::written::written_by;
use crate::harness::*;

const LINES: &str = "السلام عليكم في هذا التقرير
بلغت المبيعات 1250 دولارا في عام 2024
نستخدم برنامج Microsoft Word في المكتب (كل يوم)
שלום עולם, זהו דוח המכירות השנתי
המחיר הוא 350 שקלים עבור Google Cloud בלבד
این گزارش برای سال ۱۴۰۲ نوشته شده است
The word שלום means peace";

#[test]
#[ignore = "needs Python's document libraries, Chromium and LibreOffice"]
fn a_pdf_is_in_reading_order_however_it_stores_its_letters() {
    let (_scratch, mut session) = written_by("right_to_left.py", "", &[("docs/lines.txt", LINES)]);
    let right = ["chromium", "office", "shaped", "unshaped", "over-picture", "layer-logical"];
    let backwards = ["logical", "layer-visual", "layer-unshaped"];
    for name in [&right[..], &backwards].concat() {
        let contents = session.read(&format!("docs:///{name}.pdf?as=text"));
        let text = contents[0]["text"].as_str().unwrap().trim_start_matches("<!-- page 1 -->");
        assert!(text.split_whitespace().eq(LINES.split_whitespace()), "{name}: {text}");
        assert_eq!(
            notices(&contents).contains("turned round"),
            backwards.contains(&name),
            "{name}"
        );
    }
}
