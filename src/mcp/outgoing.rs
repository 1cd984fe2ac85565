//! JSON that is safe to send.

use serde_json::{Map, Value};

use crate::redact::{Redactor, has_placeholder};

/// An object in which every string has been through redaction. Strings are taken one by one, since
/// a placeholder in the text of the whole could break its syntax.
#[derive(Clone, Debug)]
pub struct Outgoing {
    pub(super) object: Map<String, Value>,
    has_placeholder: bool,
}

impl Outgoing {
    pub fn new(mut object: Map<String, Value>, redactor: &mut Redactor) -> Self {
        let (mut pending, mut is_masked): (Vec<_>, _) = (object.values_mut().collect(), false);
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => {
                    *text = redactor.redact(text).to_string();
                    is_masked |= has_placeholder(text);
                }
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
        Self { object, has_placeholder: is_masked }
    }

    pub fn has_placeholder(&self) -> bool {
        self.has_placeholder
    }
}
