//! Failing pods and nodes in the current context.

use jiff::Timestamp;
use serde_json::Value;

use super::kubectl::parse_off_thread;
use super::report::Part;
use super::status::{self, Trouble};
use super::{Error, Finding, Kubectl, Severity, text};

/// An object a line, with only what is judged: a whole pod is several times its status.
const STATUS_ONLY: &str = concat!(
    r#"--output=jsonpath={range .items[*]}{.metadata.namespace}{"\t"}{.metadata.name}{"\t"}"#,
    r#"{.metadata.creationTimestamp}{"\t"}{.metadata.deletionTimestamp}{"\t"}{.status}{"\n"}{end}"#,
);

pub(super) async fn check(kubectl: &Kubectl) -> Part {
    let mut part = Part::default();
    match kubectl.context().await {
        Ok(context) => part.context = Some(context),
        Err(Error::NotInstalled(_)) => return part.skipping("Kubernetes: kubectl is not on PATH"),
        Err(Error::NoContext) => return part.skipping("Kubernetes: there is no current context"),
        Err(error) => return unreadable(part, &error),
    }
    let (nodes, mut pods) = tokio::join!(
        survey(kubectl, &["node"], status::of_node),
        survey(kubectl, &["pod", "--all-namespaces"], status::of_pod),
    );
    // Developers are often confined to a namespace.
    if pods.as_ref().is_err_and(Error::is_forbidden) {
        part = part.skipping("Pods in other namespaces: you may not list them");
        pods = survey(kubectl, &["pod"], status::of_pod).await;
    }
    if nodes.as_ref().is_err_and(Error::is_forbidden) {
        part = part.skipping("Nodes: you may not list them");
    } else {
        part = with(part, nodes);
    }
    with(part, pods)
}

fn with(mut part: Part, survey: Result<Vec<Finding>, Error>) -> Part {
    match survey {
        Ok(findings) => part.findings.extend(findings),
        Err(error) if !part.incomplete => return unreadable(part, &error),
        Err(_) => {}
    }
    part
}

fn unreadable(mut part: Part, error: &Error) -> Part {
    let context = part.context.as_deref().unwrap_or("kubeconfig");
    part.findings.push(Finding::new(Severity::Critical, "cluster", context, &error.to_string()));
    Part { incomplete: true, ..part }
}

/// `what` starts with the kind, as a mention spells it.
async fn survey(
    kubectl: &Kubectl,
    what: &[&'static str],
    judge: fn(&Value, Timestamp) -> Option<Trouble>,
) -> Result<Vec<Finding>, Error> {
    let lines = kubectl.run(&[&["get", STATUS_ONLY], what].concat()).await?;
    let (kind, now) = (what[0], Timestamp::now());
    parse_off_thread(move || {
        let mut findings = Vec::new();
        for line in lines.lines() {
            let object = object_in(line)?;
            if let Some((severity, why)) = judge(&object, now) {
                let [namespace, name] = ["/metadata/namespace", "/metadata/name"];
                let mention =
                    format!("{}/{kind}/{}", text(&object, namespace), text(&object, name));
                findings.push(Finding::new(severity, kind, mention.trim_start_matches('/'), &why));
            }
        }
        Ok(findings)
    })
    .await
}

fn object_in(line: &str) -> serde_json::Result<Value> {
    let mut fields = line.splitn(5, '\t');
    let mut object = Value::Null;
    for key in ["namespace", "name", "creationTimestamp", "deletionTimestamp"] {
        object["metadata"][key] = fields.next().into();
    }
    object["status"] = serde_json::from_str(fields.next().unwrap_or(""))?;
    Ok(object)
}
