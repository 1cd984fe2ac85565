//! The values of a `Cookie` or `Set-Cookie` header.

use crate::redact::line::Line;
use crate::redact::rules::keys::Key;
use crate::redact::rules::look::Look;
use crate::redact::text::{head, is_name_byte, is_visible_byte, leading};

/// Returns whether a list of cookies follows.
pub fn find(after_name: &str, line: &mut Line) -> bool {
    let list = after_name.trim_start_matches(['"', '\'', '\\', ':', '=', ' ', '[']);
    let list = leading(head(list, 8192), |byte| !b"\"'\\".contains(&byte)).0;
    let mut is_list = false;
    for cookie in list.split(';') {
        let Some((name, rest)) = cookie.trim_start().split_once('=') else { continue };
        let value = leading(rest, is_visible_byte).0;
        if name.is_empty() || value.is_empty() || !name.bytes().all(is_name_byte) {
            break;
        }
        is_list = true;
        let is_session = Key::of(name).is_some() || name.to_ascii_lowercase().contains("sess");
        if Look::of(value) >= if is_session { Look::Mixed } else { Look::Random } {
            line.mark_part(value, "cookie");
        }
    }
    is_list
}
