//! A streaming walk over one XML part of a package.

use std::io::BufReader;

use quick_xml::Reader;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use super::{Cause, Package, corrupt};

/// Elements are known by their local names.
pub(super) enum Node<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

pub(super) trait Visitor {
    /// Elements to leave out, with all that is in them.
    const SKIPPED: &[&str] = &[];

    fn visit(&mut self, node: Node);

    fn is_done(&self) -> bool;
}

pub(super) fn walk<V: Visitor>(
    package: &mut Package,
    part: &str,
    visitor: &mut V,
) -> Result<(), Cause> {
    let mut reader = Reader::from_reader(BufReader::new(package.by_name(part).map_err(corrupt)?));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut skipped) = (Vec::new(), Vec::new());
    while !visitor.is_done() {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(corrupt)? {
            Event::Start(tag) if V::SKIPPED.contains(&tag.local_name().into_inner()) => {
                reader.read_to_end_into(tag.name(), &mut skipped).map_err(corrupt)?;
            }
            Event::Start(tag) => visitor.visit(Node::Open(tag.local_name().into_inner(), &tag)),
            Event::End(tag) => visitor.visit(Node::Close(tag.local_name().into_inner())),
            Event::Text(text) => visitor.visit(Node::Text(&text.xml10_content())),
            Event::CData(text) => visitor.visit(Node::Text(&text.xml10_content())),
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(corrupt)? {
                Some(letter) => visitor.visit(Node::Text(letter.encode_utf8(&mut [0; 4]))),
                None => visitor.visit(Node::Text(resolve_predefined_entity(&name).unwrap_or(""))),
            },
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|it| it.key.local_name().into_inner() == name)?;
    Some(unescape(&found.value).ok()?.into_owned())
}
