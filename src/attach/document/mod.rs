//! Documents to text. This runs in the child process only. Each reader stops once it has enough.

mod doc;
mod docx;
mod excel;
mod opendocument;
mod pdf;
mod prose;
mod table;
mod xml;

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use zip::ZipArchive;

use super::error::corrupt;
use super::{Cause, Kind};

type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn read(bytes: Vec<u8>) -> Result<String, Cause> {
    let text = match Kind::of(&bytes) {
        Kind::Pdf => pdf::read(bytes),
        Kind::Zip => read_package(&bytes),
        Kind::Compound => read_compound(&bytes),
        _ => Err(Cause::Unsupported),
    }?;
    if text.trim().is_empty() { Err(Cause::Blank) } else { Ok(text) }
}

fn read_package(bytes: &[u8]) -> Result<String, Cause> {
    let mut package = ZipArchive::new(Cursor::new(bytes)).map_err(corrupt)?;
    let has = |name| package.index_for_name(name).is_some();
    if has("xl/workbook.xml") {
        excel::read_xlsx(bytes)
    } else if !docx::parts(&package, "document").is_empty() {
        docx::read(&mut package)
    } else if has("mimetype") {
        opendocument::read(&mut package)
    } else if has("[Content_Types].xml") {
        Err(Cause::Unsupported)
    } else {
        Err(Cause::Archive)
    }
}

fn read_compound(bytes: &[u8]) -> Result<String, Cause> {
    let mut file = CompoundFile::open(Cursor::new(bytes)).map_err(corrupt)?;
    if file.is_stream("EncryptedPackage") {
        Err(Cause::Encrypted)
    } else if file.is_stream("WordDocument") {
        doc::read(|name| {
            let mut stream = Vec::new();
            file.open_stream(name).and_then(|mut it| it.read_to_end(&mut stream)).ok()?;
            Some(stream)
        })
    } else if file.is_stream("Workbook") || file.is_stream("Book") {
        excel::read_xls(bytes)
    } else {
        Err(Cause::Unsupported)
    }
}
