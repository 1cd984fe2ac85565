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
    serde_yaml_ng::to_string(&object).expect("all JSON can be written as YAML")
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
