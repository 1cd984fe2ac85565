//! An object as YAML, without bookkeeping and without the values of a Secret.

use serde_json::Value;

/// Annotations that repeat the whole object, a Secret's values included.
const COPIES: &[&str] = &[
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
];
const BOOKKEEPING: &[&str] = &["managedFields", "resourceVersion", "uid", "selfLink"];
/// Any tool may copy a Secret into an annotation, so only these keep their values there.
const HARMLESS_ON_SECRETS: &[&str] =
    &["kubernetes.io/service-account.", "cert-manager.io/", "meta.helm.sh/"];

pub(super) fn render(mut object: Value) -> String {
    remove(&mut object, "/metadata", BOOKKEEPING);
    remove(&mut object, "/metadata/annotations", COPIES);
    // A node lists every image that it holds.
    remove(&mut object, "/status", &["images"]);
    blank(&mut object, "/binaryData", &[]);
    if object["kind"] == "Secret" {
        blank(&mut object, "/data", &[]);
        blank(&mut object, "/stringData", &[]);
        blank(&mut object, "/metadata/annotations", HARMLESS_ON_SECRETS);
    }
    let mut yaml = String::new();
    write(&object, 0, &mut yaml);
    yaml
}

fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(Value::Object(map)) = object.pointer_mut(pointer) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// That a value is empty gives nothing away, and is often the fault.
fn blank(object: &mut Value, pointer: &str, kept: &[&str]) {
    if let Some(Value::Object(map)) = object.pointer_mut(pointer) {
        for (key, value) in map {
            if value != "" && !kept.iter().any(|prefix| key.starts_with(prefix)) {
                *value = "<removed>".into();
            }
        }
    }
}

/// Writes in kubectl's layout, which models and the redaction rules know. The first line goes on
/// from where `out` ends. Nesting is bounded by the JSON parser's own limit.
fn write(value: &Value, depth: usize, out: &mut String) {
    let indent = "  ".repeat(depth);
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in map.iter().enumerate() {
                *out += &format!("{}{key}:", if index == 0 { "" } else { &indent });
                let (gap, depth) = match value {
                    Value::Object(map) if !map.is_empty() => (format!("\n{indent}  "), depth + 1),
                    Value::Array(items) if !items.is_empty() => (format!("\n{indent}"), depth),
                    _ => (" ".into(), depth + 1),
                };
                *out += &gap;
                write(value, depth, out);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                *out += &format!("{}- ", if index == 0 { "" } else { &indent });
                write(item, depth + 1, out);
            }
        }
        Value::String(text) if text.trim().contains('\n') => {
            *out += if text.ends_with('\n') { "|\n" } else { "|-\n" };
            text.lines().for_each(|line| *out += &format!("{indent}{line}\n"));
        }
        Value::String(text) if needs_no_quotes(text) => *out += &format!("{text}\n"),
        _ => *out += &format!("{value}\n"),
    }
}

fn needs_no_quotes(text: &str) -> bool {
    const WORDS: &[&str] = &["true", "false", "null", "yes", "no", "on", "off"];
    text.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '<'))
        && !text.ends_with([' ', ':'])
        && !text.contains(char::is_control)
        && !text.contains(": ")
        && !text.contains(" #")
        && text.parse::<f64>().is_err()
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn writes_yaml_as_kubectl_does() {
        let object = json!({
            "data": {"a.conf": "one\ntwo\n", "on": "true", "port": "80", "stray": "x\n"},
            "metadata": {"name": "a", "uid": "1"},
            "spec": {"env": [{"name": "A", "value": "b: c"}, {"args": ["-v", 1]}], "none": {}},
        });
        let expected = r#"data:
  a.conf: |
    one
    two
  on: "true"
  port: "80"
  stray: "x\n"
metadata:
  name: a
spec:
  env:
  - name: A
    value: "b: c"
  - args:
    - "-v"
    - 1
  none: {}
"#;
        assert_eq!(render(object), expected);
    }
}
