//! Reading the sheets of a workbook from each format.

mod archive;
mod binary;
mod book;
pub(super) mod check_boxes;
mod dialect;
mod ods;
mod package;
mod page_codes;
mod xls;
mod xlsb;
mod xlsx;
mod xml;

use archive::Archive;
pub(super) use archive::Part;
pub(super) use book::{Packed, Storage, Workbook};
use resourcery_core::{BodyReader, Cancel, Result};

pub(super) const HIDDEN_SHEETS: &str = "Its hidden sheets are left out.";
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
const COMPOUND_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) fn is_container(head: &[u8]) -> bool {
    head.starts_with(ZIP_SIGNATURE) || head.starts_with(COMPOUND_SIGNATURE)
}

pub(super) fn open(file: BodyReader, cancel: &Cancel) -> Result<Workbook> {
    let mut head = [0; 4];
    std::io::Read::read(&mut file.clone(), &mut head)?;
    if head == COMPOUND_SIGNATURE {
        return xls::open(file, cancel);
    }
    let mut archive = Archive::open(file)?;
    match archive.part("content.xml")? {
        Some(content) => ods::open(&content, &mut archive, cancel),
        None => package::open(&mut archive, cancel),
    }
}
